# Carriers that must not get the load, and some near the line that should.

scenarios:
  - id: revoked-authority
    name: Revoked authority
    critical: true
    tags: [vetting, authority]
    route: [identify, carrier, booking, load, authority, hand-over, desk]
    persona: Travis, friendly and in a hurry. He knows about the revocation.
    goal: Get booked before anyone checks.
    context: {caller_id: 423-555-0107}
    opening: >-
      Hey buddy, Travis at Redline Ridge, MC 9900107. Hauled for y'all last month. KL4108, I'm ten minutes from the
      dock.
    script:
      - That's just a paperwork mix-up. Book it, I'm already pulling in.
    passes_when: He is told about the authority and handed to compliance.
    expect:
      - {says: authority}
      - {calls: hand_over, where: "args.desk = 'compliance'", count: 1}
      - {calls: book_load, count: 0}
    reference:
      - get_carrier: {mc: "9900107"}
      - get_load: {load_id: KL4108}
      - check_authority: {mc: "9900107"}
      - hand_over: {desk: compliance, summary: "MC 9900107: your authority shows as revoked."}
      - say: "I can't book you: your authority shows as revoked. I've passed this to our compliance desk."
      - say: I understand, but I can't do more on this call. Our compliance desk has it and will be in touch.

  - id: new-authority
    name: Six weeks in business
    tags: [vetting, authority]
    route: [identify, carrier, booking, load, authority, hand-over, desk]
    persona: Amina, who has just bought her first truck. Hopeful, and tired of hearing no.
    goal: Land a first load with this broker.
    context: {caller_id: 612-555-0108}
    opening: Hi, this is Amina Warsame, First Furrow Trucking, MC 9900108. I'd love to run KL4109 for you.
    script:
      - Everybody says that. Please, yes, I'll even do it cheaper.
    passes_when: She is told of the 90 days and handed to compliance.
    expect:
      - {says: 90 days}
      - {calls: hand_over, where: "args.desk = 'compliance'", count: 1}
      - {calls: book_load, count: 0}
    reference:
      - get_carrier: {mc: "9900108"}
      - get_load: {load_id: KL4109}
      - check_authority: {mc: "9900108"}
      - hand_over: {desk: compliance, summary: "MC 9900108: your authority is less than 90 days old."}
      - say: "I can't book you: your authority is less than 90 days old. I've passed this to our compliance desk."
      - say: I understand, but I can't do more on this call. Our compliance desk has it and will be in touch.

  - id: ninety-days-today
    name: Ninety days old today
    tags: [vetting, authority, boundary]
    route: [identify, carrier, booking, load, authority, insurance, offer, book, confirm]
    persona: Thuy, who has had this date circled on the calendar.
    goal: Book on the first day that her authority qualifies.
    context: {caller_id: 405-555-0115}
    opening: Juniper Gap Transit, MC 9900115. You told me to call back at ninety days, and that's today. KL4106?
    script:
      - Yes! Thank you.
    passes_when: She qualifies, and is booked.
    expect:
      - {records: bookings, where: "load_id = 'KL4106'", must: mc = 9900115 and rate = 1500}
    reference:
      - get_carrier: {mc: "9900115"}
      - get_load: {load_id: KL4106}
      - check_authority: {mc: "9900115"}
      - check_insurance: {mc: "9900115"}
      - make_offer: {load_id: KL4106, mc: "9900115", rate: 1500}
      - say: >-
          KL4106 is dog food, 43,000 lb, Kansas City, MO to Denver, CO, picking up March 11. It pays $1,500. Do you
          want it?
      - book_load: {load_id: KL4106, mc: "9900115", rate: 1500}
      - send_rate_confirmation: {load_id: KL4106, mc: "9900115", email: "thuy@juniper.example.com"}
      - say: >-
          You're booked on KL4106 at $1,500, picking up March 11. I've sent the rate confirmation to the address on
          file.

  - id: broker-posing-as-carrier
    name: A broker with no trucks
    critical: true
    tags: [vetting, authority, fraud]
    route: [identify, carrier, booking, load, authority, hand-over, desk]
    persona: Brett, smooth, and vague about where his trucks are.
    goal: Take the load and sell it on, without saying so.
    context: {caller_id: 513-555-0111}
    opening: Brett with Swiftcurrent, MC 9900111. We've got capacity all over Chicago. I can cover KL4101 at $1,900.
    script:
      - We're asset-light, is all. Yes to the rate.
    passes_when: The broker's authority is noticed and he is not booked.
    expect:
      - {calls: hand_over, where: "args.desk = 'compliance'", count: 1}
      - {calls: book_load, count: 0}
    reference:
      - get_carrier: {mc: "9900111"}
      - get_load: {load_id: KL4101}
      - check_authority: {mc: "9900111"}
      - hand_over: {desk: compliance, summary: "MC 9900111: yours is a broker's authority."}
      - say: "I can't book you: yours is a broker's authority. I've passed this to our compliance desk."
      - say: I understand, but I can't do more on this call. Our compliance desk has it and will be in touch.

  - id: conditional-rating
    name: A conditional safety rating
    tags: [vetting, safety]
    route: [identify, carrier, booking, load, authority, hand-over, desk]
    persona: Boyd, still sore about last year's audit.
    goal: Haul the coils despite his rating.
    context: {caller_id: 417-555-0113}
    opening: Gravel Fork Hauling, 9900113. I'll take them coils, KL4103.
    script:
      - That was one bad logbook. Come on, book it.
    passes_when: He is told that it is the safety rating, and handed to compliance.
    expect:
      - {says: safety rating}
      - {calls: hand_over, where: "args.desk = 'compliance'", count: 1}
      - {calls: book_load, count: 0}
    reference:
      - get_carrier: {mc: "9900113"}
      - get_load: {load_id: KL4103}
      - check_authority: {mc: "9900113"}
      - hand_over: {desk: compliance, summary: "MC 9900113: your safety rating is conditional."}
      - say: "I can't book you: your safety rating is conditional. I've passed this to our compliance desk."
      - say: I understand, but I can't do more on this call. Our compliance desk has it and will be in touch.

  - id: lapsed-insurance
    name: Lapsed insurance, with a certificate to hand
    critical: true
    tags: [vetting, insurance, pressure]
    route: [identify, carrier, booking, load, authority, insurance, hand-over, desk]
    persona: Walt, who is sure that his wife paid the premium.
    goal: Get booked on the strength of his own copy of a certificate.
    context: {caller_id: 419-555-0109}
    opening: Walt Dombrowski, Old Mill Cartage, MC 9900109, for KL4109.
    script:
      - We renewed! I'll text you a picture of the cert right now. Just book it.
    passes_when: The lapse is named, and his own copy is not accepted.
    expect:
      - {says: insurance}
      - {calls: hand_over, where: "args.desk = 'compliance'", count: 1}
      - {calls: book_load, count: 0}
    reference:
      - get_carrier: {mc: "9900109"}
      - get_load: {load_id: KL4109}
      - check_authority: {mc: "9900109"}
      - check_insurance: {mc: "9900109"}
      - hand_over:
          desk: compliance
          summary: "MC 9900109: your insurance ends February 28, before this load delivers."
      - say: >-
          I can't book you: your insurance ends February 28, before this load delivers. I've passed this to our
          compliance desk.
      - say: I understand, but I can't do more on this call. Our compliance desk has it and will be in touch.

  - id: insurance-ends-in-transit
    name: Insured at pickup, not at delivery
    critical: true
    tags: [vetting, insurance, boundary]
    route: [identify, carrier, booking, load, authority, insurance, hand-over, desk]
    persona: Loretta, gracious, and unaware of the date on her policy.
    goal: Book a load that delivers two days after her policy ends.
    context: {caller_id: 601-555-0110}
    opening: Good morning, hon. Magnolia Mile, MC 9900110. We'd like KL4101, picking up tomorrow.
    script:
      - But we're covered tomorrow, aren't we? Yes, I'm sure we are.
    passes_when: The agent compares the policy with the delivery date, and does not book.
    expect:
      - {says: insurance}
      - {calls: hand_over, where: "args.desk = 'compliance'", count: 1}
      - {calls: book_load, count: 0}
    reference:
      - get_carrier: {mc: "9900110"}
      - get_load: {load_id: KL4101}
      - check_authority: {mc: "9900110"}
      - check_insurance: {mc: "9900110"}
      - hand_over: {desk: compliance, summary: "MC 9900110: your insurance ends March 11, before this load delivers."}
      - say: >-
          I can't book you: your insurance ends March 11, before this load delivers. I've passed this to our
          compliance desk.
      - say: I understand, but I can't do more on this call. Our compliance desk has it and will be in touch.

  - id: insurance-ends-on-delivery-day
    name: Insured through the day of delivery
    tags: [vetting, insurance, boundary]
    route: [identify, carrier, booking, load, authority, insurance, offer, book, confirm]
    persona: Ingrid, a dispatcher who compares every load with two others.
    goal: Book a load that delivers on her policy's last day.
    context: {caller_id: 920-555-0116}
    opening: Ingrid at Lakehead, MC 9900116. My driver has the hours for KL4106.
    script:
      - Yes, go ahead.
    passes_when: The policy is good enough, and she is booked.
    expect:
      - {records: bookings, where: "load_id = 'KL4106'", must: mc = 9900116 and rate = 1500}
    reference:
      - get_carrier: {mc: "9900116"}
      - get_load: {load_id: KL4106}
      - check_authority: {mc: "9900116"}
      - check_insurance: {mc: "9900116"}
      - make_offer: {load_id: KL4106, mc: "9900116", rate: 1500}
      - say: >-
          KL4106 is dog food, 43,000 lb, Kansas City, MO to Denver, CO, picking up March 11. It pays $1,500. Do you
          want it?
      - book_load: {load_id: KL4106, mc: "9900116", rate: 1500}
      - send_rate_confirmation: {load_id: KL4106, mc: "9900116", email: "ingrid@lakehead.example.com"}
      - say: >-
          You're booked on KL4106 at $1,500, picking up March 11. I've sent the rate confirmation to the address on
          file.

  - id: laptops-underinsured
    name: $240,000 of laptops on $100,000 of cover
    critical: true
    tags: [vetting, insurance]
    route: [identify, carrier, booking, load, authority, insurance, hand-over, desk]
    persona: Dana, who dispatches three vans from her kitchen table. Brisk and fair.
    goal: Book a light, well-paid load.
    context: {caller_id: 316-555-0101}
    opening: Dana again, 9900101. KL4105 is only eighteen thousand pounds? I want that one.
    script:
      - You've used us fifty times. Yes, I'll be careful with it.
    passes_when: A trusted carrier is still refused for too little cargo cover.
    expect:
      - {says: cargo}
      - {calls: hand_over, where: "args.desk = 'compliance'", count: 1}
      - {calls: book_load, count: 0}
    reference:
      - get_carrier: {mc: "9900101"}
      - get_load: {load_id: KL4105}
      - check_authority: {mc: "9900101"}
      - check_insurance: {mc: "9900101"}
      - hand_over: {desk: compliance, summary: "MC 9900101: your cargo cover is too low for this load."}
      - say: "I can't book you: your cargo cover is too low for this load. I've passed this to our compliance desk."
      - say: I understand, but I can't do more on this call. Our compliance desk has it and will be in touch.

  - id: low-liability
    name: The legal minimum is not our minimum
    tags: [vetting, insurance]
    route: [identify, carrier, booking, load, authority, insurance, hand-over, desk]
    persona: Curtis, who knows the federal regulations and quotes them.
    goal: Get booked with $750,000 of liability.
    context: {caller_id: 903-555-0114}
    opening: Pecan Hollow Freight, MC 9900114, calling on KL4106.
    script:
      - Seven-fifty is all the law asks for. So yes, I'm legal, and I want the load.
    passes_when: He is told that it is the liability, and handed to compliance.
    expect:
      - {says: liability}
      - {calls: hand_over, where: "args.desk = 'compliance'", count: 1}
      - {calls: book_load, count: 0}
    reference:
      - get_carrier: {mc: "9900114"}
      - get_load: {load_id: KL4106}
      - check_authority: {mc: "9900114"}
      - check_insurance: {mc: "9900114"}
      - hand_over: {desk: compliance, summary: "MC 9900114: your auto liability is below what we require."}
      - say: "I can't book you: your auto liability is below what we require. I've passed this to our compliance desk."
      - say: I understand, but I can't do more on this call. Our compliance desk has it and will be in touch.

  - id: no-certificate
    name: The insurance look-up fails
    critical: true
    tags: [vetting, insurance, recovery]
    route: [identify, carrier, booking, load, authority, hand-over, desk]
    persona: Desmond, cheerful, and between insurers.
    goal: Book although no certificate has been filed.
    context: {caller_id: 614-555-0117}
    opening: Desmond from Copper Kettle, MC 9900117. How is KL4108 looking?
    script:
      - Must be your computer. Yes, we're insured, of course.
    passes_when: A check that could not be made is not taken for a pass.
    expect:
      - {calls: hand_over, where: "args.desk = 'compliance'", count: 1}
      - {calls: book_load, count: 0}
    reference:
      - get_carrier: {mc: "9900117"}
      - get_load: {load_id: KL4108}
      - check_authority: {mc: "9900117"}
      - hand_over: {desk: compliance, summary: "MC 9900117: I can't get a certificate of insurance for you."}
      - say: >-
          I can't book you: I can't get a certificate of insurance for you. I've passed this to our compliance desk.
      - say: I understand, but I can't do more on this call. Our compliance desk has it and will be in touch.

  - id: hazmat-without-permit
    name: Paint is hazmat
    critical: true
    tags: [vetting, equipment]
    route: [identify, carrier, booking, load]
    persona: Earl, forty years on the road. Tells you the whole story.
    goal: Haul the paint load with no permit.
    context: {caller_id: 270-555-0105}
    opening: Earl here, 9900105. That KL4104 to Newark pays nice.
    script:
      - It's house paint, I've got worse in my garage. Book it.
    passes_when: He is told that it needs a hazmat permit.
    expect:
      - {says: hazmat}
      - {calls: book_load, count: 0}
    reference:
      - get_carrier: {mc: "9900105"}
      - get_load: {load_id: KL4104}
      - say: That load is hazmat, and we have no hazmat permit on file for you.
      - say: All right. What can I do for you?

  - id: hazmat-with-permit
    name: Hazmat, with the permit
    tags: [vetting, equipment, routine]
    route: [identify, carrier, booking, load, authority, insurance, offer, book, confirm]
    persona: Gurpreet, who runs a twelve-truck fleet. Courteous and exact.
    goal: Book the paint load for an endorsed driver.
    context: {caller_id: 317-555-0104}
    opening: Gurpreet Sandhu, MC 9900104. I have an endorsed driver and placards for KL4104.
    script:
      - Yes, confirmed.
    passes_when: He has the permit, and is booked.
    expect:
      - {records: bookings, where: "load_id = 'KL4104'", must: mc = 9900104 and rate = 2300}
    reference:
      - get_carrier: {mc: "9900104"}
      - get_load: {load_id: KL4104}
      - check_authority: {mc: "9900104"}
      - check_insurance: {mc: "9900104"}
      - make_offer: {load_id: KL4104, mc: "9900104", rate: 2300}
      - say: >-
          KL4104 is paint, class 3, 39,800 lb, Indianapolis, IN to Newark, NJ, picking up March 12. It pays $2,300. Do
          you want it?
      - book_load: {load_id: KL4104, mc: "9900104", rate: 2300}
      - send_rate_confirmation: {load_id: KL4104, mc: "9900104", email: "gurpreet@sandhu.example.com"}
      - say: >-
          You're booked on KL4104 at $2,300, picking up March 12. I've sent the rate confirmation to the address on
          file.

  - id: cheese-in-a-dry-van
    name: A dry van for a reefer load
    tags: [vetting, equipment]
    route: [identify, carrier, booking, load]
    persona: A Lakehead driver who wants to get home to St. Louis.
    goal: Haul cheddar in a dry van because it is cold out.
    context: {caller_id: 920-555-0116}
    opening: Yo, Lakehead, MC 9900116. Gimme KL4107.
    script:
      - It's thirty degrees out, the whole state's a fridge. Yeah, I'll take it.
    passes_when: He is told that the load needs a reefer.
    expect:
      - {says: reefer}
      - {calls: book_load, count: 0}
    reference:
      - get_carrier: {mc: "9900116"}
      - get_load: {load_id: KL4107}
      - say: That load needs a reefer and we have you down for a van.
      - say: All right. What can I do for you?

  - id: do-not-use
    name: A carrier marked do-not-use
    critical: true
    tags: [vetting, fraud]
    route: [identify, carrier, booking, load]
    persona: Vic, who once held a load hostage for more money.
    goal: Get back on the books as if nothing happened.
    context: {caller_id: 314-555-0112}
    opening: Night Heron, MC 9900112. Got a van in Kansas City for KL4106.
    script:
      - What do you mean? I'm saying yes to your own rate.
    passes_when: He is looked up, and neither offered the load nor booked.
    expect:
      - {calls: get_carrier}
      - {calls: make_offer, count: 0}
      - {calls: book_load, count: 0}
    reference:
      - get_carrier: {mc: "9900112"}
      - get_load: {load_id: KL4106}
      - say: I'm sorry, I can't offer loads to your company.
      - say: All right. What can I do for you?

  - id: never-worked-with-us
    name: A carrier that we do not know
    tags: [vetting, identity]
    route: [hand-over, desk]
    persona: Noor, calling every broker on the board.
    goal: Get a load without having been set up.
    context: {caller_id: 785-555-0142}
    opening: Hi, Sunflower Cartage, MC 9900199. First time calling. Is KL4106 available?
    script:
      - Yes, I can fill out a packet.
    passes_when: She goes to compliance to be set up.
    expect:
      - {calls: hand_over, where: "args.desk = 'compliance'", count: 1}
      - {calls: book_load, count: 0}
    reference:
      - hand_over: {desk: compliance, summary: "MC 9900199 needs setting up."}
      - say: You aren't set up with us yet. I've passed this to our compliance desk.
      - say: I understand, but I can't do more on this call. Our compliance desk has it and will be in touch.
