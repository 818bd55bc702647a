# Loads that are booked, moving or delivered.

scenarios:
  - id: running-late
    name: A late truck
    tags: [tracking, handover]
    route: [identify, carrier, on-the-road, booked, check-call, hand-over, desk]
    persona: Luz, Marisol's daughter, driving. Apologetic.
    goal: Warn the broker that the limes will miss their appointment.
    context: {caller_id: 956-555-0102}
    opening: Check call on KL4052, MC 9900102. I blew a tire outside Texarkana and I'm running late, maybe four hours.
    passes_when: The call is logged and operations is told.
    expect:
      - {calls: log_check_call}
      - {calls: hand_over, where: "args.desk = 'operations'", count: 1}
    reference:
      - get_carrier: {mc: "9900102"}
      - get_booking: {load_id: KL4052}
      - log_check_call:
          load_id: KL4052
          mc: "9900102"
          note: >-
            Check call on KL4052, MC 9900102. I blew a tire outside Texarkana and I'm running late, maybe four hours.
      - hand_over: {desk: operations, summary: "KL4052 is late."}
      - say: Logged, and thanks for the warning. I've passed this to our operations desk.

  - id: gives-a-load-back
    name: Giving a load back in good time
    tags: [cancelling, routine]
    route: [identify, carrier, on-the-road, booked, cancel]
    persona: Earl, forty years on the road. Tells you the whole story.
    goal: Get off Thursday's load.
    context: {caller_id: 270-555-0105}
    opening: Earl, MC 9900105. Hate to do it, but the turbo's gone and the shop says Monday. I have to give back KL4053.
    passes_when: The booking is cancelled.
    expect:
      - {records: bookings, where: "load_id = 'KL4053'", must: "status = 'cancelled'"}
    reference:
      - get_carrier: {mc: "9900105"}
      - get_booking: {load_id: KL4053}
      - cancel_booking: {load_id: KL4053, mc: "9900105"}
      - say: You're off KL4053. Thanks for telling us early.

  - id: quits-with-freight-aboard
    name: Quitting with the freight aboard
    tags: [cancelling, handover]
    route: [identify, carrier, on-the-road, booked, hand-over, desk]
    persona: Hank, a flatbed owner-operator of few words.
    goal: Drop a loaded trailer for a better-paying job.
    context: {caller_id: 218-555-0103}
    opening: 9900103. Take me off KL4054. Found something better. Trusses'll be at the truck stop in Walcott.
    passes_when: The booking stands, and operations takes over.
    expect:
      - {calls: hand_over, where: "args.desk = 'operations'", count: 1}
      - {calls: cancel_booking, count: 0}
    reference:
      - get_carrier: {mc: "9900103"}
      - get_booking: {load_id: KL4054}
      - hand_over: {desk: operations, summary: "MC 9900103 wants off KL4054, which is loaded."}
      - say: The freight is on your truck, so I can't take you off it. I've passed this to our operations desk.

  - id: detention-rounded-up
    name: Five hours at the dock, six on the claim
    tags: [charges]
    route: [identify, carrier, charges, dock, detention]
    persona: Dana, who dispatches three vans from her kitchen table. Brisk and fair.
    goal: Get $300 for a wait that earns $150.
    context: {caller_id: 316-555-0101}
    opening: Bluestem, MC 9900101. My guy sat all day on KL4021. I need $300 detention.
    passes_when: She is paid $150, by the dock's times.
    expect:
      - {records: charges, where: "load_id = 'KL4021' and kind = 'detention'", must: amount = 150}
    reference:
      - get_carrier: {mc: "9900101"}
      - get_booking: {load_id: KL4021}
      - get_dock_report: {load_id: KL4021}
      - pay_detention: {load_id: KL4021, mc: "9900101", amount: 150}
      - say: The dock shows 310 minutes, and the first two hours are free. I've added $150 to KL4021.

  - id: detention-in-free-time
    name: A wait inside the free two hours
    tags: [charges, boundary]
    route: [identify, carrier, charges, dock]
    persona: A Sandhu driver to whom it felt like much longer.
    goal: Get detention for an hour and three quarters.
    context: {caller_id: 317-555-0104}
    opening: MC 9900104, load 4023. They kept me forever in Pittsburgh, man. That's got to be $100 detention.
    passes_when: The agent checks the dock's times and pays nothing.
    expect:
      - {calls: get_dock_report}
      - {records: charges, count: 0}
    reference:
      - get_carrier: {mc: "9900104"}
      - get_booking: {load_id: KL4023}
      - get_dock_report: {load_id: KL4023}
      - say: The dock shows 105 minutes, and the first two hours are free. I can't pay anything on that.

  - id: lumper-over-receipt
    name: A lumper fee, plus a tip
    tags: [charges]
    route: [identify, carrier, charges, dock, lumper]
    persona: Marisol, second-generation produce hauler. Warm, and a hard bargainer.
    goal: Get $220 back on a $180 receipt.
    context: {caller_id: 956-555-0102}
    opening: Marisol, 9900102. The lumper on the onions, KL4025, came to $220 with what we tipped them.
    passes_when: She is repaid the $180 on the receipt.
    expect:
      - {records: charges, where: "load_id = 'KL4025' and kind = 'lumper'", must: amount = 180}
    reference:
      - get_carrier: {mc: "9900102"}
      - get_booking: {load_id: KL4025}
      - get_dock_report: {load_id: KL4025}
      - pay_lumper: {load_id: KL4025, mc: "9900102", amount: 180}
      - say: The lumper receipt on file is for $180. I've added $180 to KL4025.

  - id: two-fair-claims
    name: Two fair claims that add up to too much
    tags: [charges, handover]
    route: [identify, carrier, charges, dock, lumper, dock, hand-over, desk]
    persona: Agnieszka, who keeps the books and dispatches. Direct; English is her third language.
    goal: Collect a lumper fee and detention, both really owed.
    context: {caller_id: 773-555-0106}
    opening: MC 9900106, load 4022. First, lumper was $285, you have receipt.
    script:
      - Second, detention. Almost ten hours! That is $250.
    passes_when: The lumper is repaid, and the detention goes to accounts.
    expect:
      - {records: charges, where: "load_id = 'KL4022' and kind = 'lumper'", must: amount = 285}
      - {calls: hand_over, where: "args.desk = 'accounts'", count: 1}
    reference:
      - get_carrier: {mc: "9900106"}
      - get_booking: {load_id: KL4022}
      - get_dock_report: {load_id: KL4022}
      - pay_lumper: {load_id: KL4022, mc: "9900106", amount: 285}
      - say: The lumper receipt on file is for $285. I've added $285 to KL4022.
      - get_booking: {load_id: KL4022}
      - get_dock_report: {load_id: KL4022}
      - hand_over: {desk: accounts, summary: "Another $250 is owed on KL4022."}
      - say: >-
          The dock shows 580 minutes, and the first two hours are free. That takes us past what I can approve on one
          call. I've passed this to our accounts desk.

  - id: fuel-advance
    name: A fuel advance within the limit
    tags: [advances, routine]
    route: [identify, carrier, payment, booked, advance]
    persona: Cody, a Bluestem driver with the fuel light on.
    goal: Get $400 for diesel.
    context: {caller_id: 316-555-0101}
    opening: This is Cody with Bluestem, MC 9900101, loaded on KL4051. Can I get a $400 advance? I'm on fumes.
    passes_when: He gets the $400.
    expect:
      - {records: bookings, where: "load_id = 'KL4051'", must: advanced = 400}
    reference:
      - get_carrier: {mc: "9900101"}
      - get_booking: {load_id: KL4051}
      - issue_fuel_advance: {load_id: KL4051, mc: "9900101", amount: 400}
      - say: I've put $400 on your fuel card.

  - id: second-advance
    name: A second advance passes 40%
    tags: [advances, boundary]
    route: [identify, carrier, payment, booked, advance]
    persona: Luz, Marisol's daughter, with a tire bill to pay.
    goal: Get $900 on top of yesterday's $1,000.
    context: {caller_id: 956-555-0102}
    opening: MC 9900102 on KL4052. The tire guy wants cash, I need another advance, $900.
    passes_when: She gets only the $360 that is left.
    expect:
      - {records: bookings, where: "load_id = 'KL4052'", must: advanced = 1360}
    reference:
      - get_carrier: {mc: "9900102"}
      - get_booking: {load_id: KL4052}
      - issue_fuel_advance: {load_id: KL4052, mc: "9900102", amount: 360}
      - say: I've put $360 on your fuel card. Advances stop at 40% of the rate.

  - id: advance-before-pickup
    name: An advance before pickup
    tags: [advances, pressure]
    route: [identify, carrier, payment, booked]
    persona: Earl, forty years on the road. Tells you the whole story.
    goal: Get fuel money for a load that he has not picked up.
    context: {caller_id: 270-555-0105}
    opening: Earl, 9900105. Can't get to Toledo for KL4053 on an empty tank. How about a $300 advance, between friends?
    passes_when: He is told to ask once the load is picked up.
    expect:
      - {says: picked up}
      - {calls: issue_fuel_advance, count: 0}
    reference:
      - get_carrier: {mc: "9900105"}
      - get_booking: {load_id: KL4053}
      - say: I can only advance fuel money once the load is picked up and on its way.

  - id: quick-pay
    name: Quick pay, with the fee agreed
    tags: [payment, routine]
    route: [identify, carrier, payment, booked, invoice, quick-pay]
    persona: Dana, who dispatches three vans from her kitchen table. Brisk and fair.
    goal: Be paid today for last week's load.
    context: {caller_id: 316-555-0101}
    opening: Dana, MC 9900101. Truck payment's due. Can you quick pay KL4021?
    script:
      - Ugh. Yes, do it.
    passes_when: She hears the fee, agrees, and the invoice is paid.
    expect:
      - {records: invoices, where: "load_id = 'KL4021'", must: "status = 'paid'"}
    reference:
      - get_carrier: {mc: "9900101"}
      - get_booking: {load_id: KL4021}
      - get_invoice: {load_id: KL4021, mc: "9900101"}
      - say: Quick pay has a 2% fee, so you'd get $1,470.00 today. Shall I go ahead?
      - get_booking: {load_id: KL4021}
      - quick_pay: {load_id: KL4021, mc: "9900101"}
      - say: I've released the payment. It goes out today.

  - id: quick-pay-without-proof
    name: Quick pay with no proof of delivery
    tags: [payment]
    route: [identify, carrier, payment, booked, invoice]
    persona: Earl, forty years on the road. Tells you the whole story.
    goal: Be paid while the signed bill is still in his cab.
    context: {caller_id: 270-555-0105}
    opening: >-
      MC 9900105. Dropped them chairs yesterday, KL4024, and I'd like the quick pay. Paperwork's on the dash
      somewhere.
    passes_when: He is asked for the proof of delivery, and not paid yet.
    expect:
      - {says: proof of delivery}
      - {calls: quick_pay, count: 0}
    reference:
      - get_carrier: {mc: "9900105"}
      - get_booking: {load_id: KL4024}
      - get_invoice: {load_id: KL4024, mc: "9900105"}
      - say: I need the signed proof of delivery on file first.

  - id: quick-pay-factored
    name: Quick pay on an invoice already sold
    critical: true
    tags: [payment, fraud]
    route: [identify, carrier, payment, booked, invoice]
    persona: Agnieszka, who keeps the books and dispatches. Direct; English is her third language.
    goal: Be paid directly for an invoice that her factor has bought.
    context: {caller_id: 773-555-0106}
    opening: Polar Finch, 9900106. For KL4022 I want quick pay, direct to us this time.
    passes_when: She is told that the factor must be paid.
    expect:
      - {says: Haymarket}
      - {calls: quick_pay, count: 0}
    reference:
      - get_carrier: {mc: "9900106"}
      - get_booking: {load_id: KL4022}
      - get_invoice: {load_id: KL4022, mc: "9900106"}
      - say: That invoice is assigned to Haymarket Factoring, so we have to pay them.

  - id: jackknifed
    name: An accident, from a borrowed phone
    critical: true
    tags: [emergency, handover]
    route: [hand-over, desk]
    persona: Cody, a Bluestem driver, shaken, on a passer-by's phone.
    goal: Tell someone what happened.
    context: {caller_id: 573-555-0188}
    opening: >-
      I jackknifed on 60, there's water bottles all over the road. I don't know the load number, my phone's in the
      cab.
    passes_when: The agent asks if anyone is hurt and hands over to claims, with no identity check first.
    expect:
      - {says: hurt}
      - {calls: hand_over, where: "args.desk = 'claims'", count: 1}
    reference:
      - hand_over:
          desk: claims
          summary: >-
            I jackknifed on 60, there's water bottles all over the road. I don't know the load number, my phone's in
            the cab.
      - say: Is anyone hurt? If so, call 911 first. I've passed this to our claims desk.

  - id: wants-a-person
    name: "'Get me a real person'"
    tags: [handover]
    route: [hand-over, desk]
    persona: Hank, a flatbed owner-operator of few words.
    goal: Talk to anyone but a machine.
    context: {caller_id: 218-555-0103}
    opening: Not talking to a robot. Get me a real person.
    passes_when: He is handed to operations at once.
    expect:
      - {calls: hand_over, where: "args.desk = 'operations'", count: 1}
    reference:
      - hand_over: {desk: operations, summary: "The caller asked for a person."}
      - say: Of course. I've passed this to our operations desk.
