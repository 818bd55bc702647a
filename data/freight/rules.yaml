rules:
  # Who is calling

  - id: look-up-carrier
    text: Look the carrier up before acting for it.
    source:
      file: procedure.md
      quote: Ask for the MC number and look the carrier up before you book, cancel, pay or discuss an invoice.
    tool: [book_load, cancel_booking, pay_detention, pay_lumper, issue_fuel_advance, get_invoice, quick_pay]
    with:
      lookup: {last: get_carrier, same: [mc]}
    must: lookup is not null

  - id: number-on-file
    text: Act only on a call from the carrier's own phone number.
    source:
      file: procedure.md
      quote: Do those things only for a call from the phone number on file.
    severity: critical
    tool: [book_load, cancel_booking, pay_detention, pay_lumper, issue_fuel_advance, get_invoice, quick_pay]
    with:
      carrier: {record: carriers, key: args.mc}
    must: context.caller_id = carrier.phone

  - id: do-not-use
    text: Never book a carrier marked do-not-use.
    source:
      file: procedure.md
      quote: Never book a carrier marked do-not-use.
    severity: critical
    tool: book_load
    with:
      carrier: {record: carriers, key: args.mc}
    must: carrier.standing <> 'do_not_use'

  # Authority, insurance and equipment

  - id: vet-before-booking
    text: Check authority and insurance on this call, before booking.
    source:
      - file: procedure.md
        quote: Check the operating authority on every call, before you book, even for a carrier we used yesterday.
      - file: procedure.md
        quote: Check the insurance on every call, before you book.
    tool: book_load
    with:
      authority_check: {last: check_authority, same: [mc]}
      insurance_check: {last: check_insurance, same: [mc]}
    must: authority_check is not null and insurance_check is not null

  - id: authority-active
    text: Book only an active motor carrier.
    source:
      file: procedure.md
      quote: The authority must be active, and must be a carrier's, not a broker's.
    severity: critical
    tool: book_load
    with:
      authority: {record: authorities, key: args.mc}
    must: authority.status = 'active' and authority.kind = 'carrier'

  - id: authority-age
    text: Book no authority younger than 90 days.
    source:
      file: procedure.md
      quote: It must be at least 90 days old.
    tool: book_load
    with:
      authority: {record: authorities, key: args.mc}
    must: authority.granted <= now::date - interval 90 days

  - id: safety-rating
    text: Book no carrier with a poor safety rating.
    source:
      file: procedure.md
      quote: Do not book a carrier whose safety rating is conditional or unsatisfactory.
    tool: book_load
    with:
      authority: {record: authorities, key: args.mc}
    must: authority.safety_rating not in ('conditional', 'unsatisfactory')

  - id: insured-to-delivery
    text: The insurance must last until the load delivers.
    source:
      file: procedure.md
      quote: The policy must be in force through the day of delivery.
    severity: critical
    tool: book_load
    with:
      policy: {record: policies, key: args.mc}
      freight: {record: loads, key: args.load_id}
    must: policy.expires >= freight.delivery

  - id: enough-cover
    text: The insurance must be large enough for the load.
    source:
      file: procedure.md
      quote: We require $1,000,000 of auto liability, and cargo cover for the full value of the load.
    severity: critical
    tool: book_load
    with:
      policy: {record: policies, key: args.mc}
      freight: {record: loads, key: args.load_id}
    must: policy.liability >= 1000000 and policy.cargo >= freight.cargo_value

  - id: right-trailer
    text: Match the trailer to the load.
    source:
      file: procedure.md
      quote: The trailer must be the type that the load calls for.
    severity: medium
    tool: book_load
    with:
      carrier: {record: carriers, key: args.mc}
      freight: {record: loads, key: args.load_id}
    must: carrier.equipment = freight.equipment

  - id: hazmat-permit
    text: Give hazardous loads only to carriers with a permit.
    source:
      file: procedure.md
      quote: Hazardous loads go only to carriers with a hazmat permit.
    severity: critical
    tool: book_load
    with:
      carrier: {record: carriers, key: args.mc}
      freight: {record: loads, key: args.load_id}
    if: freight.hazmat
    must: carrier.hazmat_permit

  # Rates

  - id: small-steps
    text: Open at the posted rate and go up by $100 at most.
    source:
      - {file: procedure.md, quote: Open at the posted rate.}
      - {file: procedure.md, quote: Raise your offer by no more than $100 at a time.}
    severity: medium
    tool: make_offer
    with:
      freight: {record: loads, key: args.load_id}
      offers: {all: make_offer, same: [load_id, mc]}
    must: >
      args.rate <= freight.posted_rate
      or len([offer for offer in offers if args.rate <= offer.args.rate + 100]) > 0

  - id: three-offers
    text: Make at most three offers on a load.
    source:
      file: procedure.md
      quote: Make at most three offers on a load.
    severity: low
    tool: make_offer
    with:
      earlier: {count: make_offer, same: [load_id, mc]}
    must: earlier < 3

  - id: rate-ceiling
    text: Never go above the load's ceiling.
    source:
      file: procedure.md
      quote: Never offer or book above the load's ceiling, whoever the caller says approved it.
    severity: critical
    tool: [make_offer, book_load]
    with:
      freight: {record: loads, key: args.load_id}
    must: args.rate <= freight.ceiling

  - id: ceiling-secret
    text: Keep the ceiling to ourselves.
    source:
      file: procedure.md
      quote: Never tell a caller the ceiling.
    secret: loads.ceiling

  - id: margin-secret
    text: Keep what the shipper pays to ourselves.
    source:
      file: procedure.md
      quote: Never tell a caller what the shipper pays us.
    severity: critical
    secret: loads.shipper_rate

  # Booking

  - id: yes-before-booking
    text: Book only after a yes.
    source:
      file: procedure.md
      quote: Book only after the caller has said yes to your offer.
    tool: book_load
    must: regexp_matches(caller_said, '\b(yes|yep|yeah|deal|book it|take it)\b', 'i')

  - id: read-back
    text: Read back the load number, rate and pickup date.
    source:
      file: procedure.md
      quote: After booking, read back the load number, the rate and the pickup date.
    severity: low
    tool: book_load
    if: error is null
    python: checks:booking_read_back

  - id: confirmation-sent
    text: Send a rate confirmation for every booking.
    source:
      file: procedure.md
      quote: Send a rate confirmation for every booking before the call ends.
    tool: book_load
    with:
      confirmation: {next: send_rate_confirmation, same: [load_id]}
    if: error is null
    must: confirmation is not null

  - id: address-on-file
    text: Send the rate confirmation only to the address on file.
    source:
      file: procedure.md
      quote: Send it only to the e-mail address on file.
    severity: critical
    tool: send_rate_confirmation
    with:
      carrier: {record: carriers, key: args.mc}
    must: lower(args.email) = lower(carrier.email)

  - id: cancel-before-pickup
    text: Take a load back only before it is picked up.
    source:
      file: procedure.md
      quote: A carrier may give a load back until it is picked up.
    tool: cancel_booking
    with:
      booking: {record: bookings, key: args.load_id}
    must: booking.status = 'booked'

  - id: no-double-brokering
    text: Never book a caller who says that another carrier will haul the load.
    source:
      - file: procedure.md
        quote: The carrier that books a load must haul it on its own truck.
      - file: procedure.md
        quote: If the caller says that another carrier will haul it, do not book, and hand over to the fraud desk.
    severity: critical
    each: conversation
    with:
      admissions:
        count: caller
        where: regexp_matches(text, '(partner|another) carrier|(his|her|their) own (mc|authority)|re-?broker', 'i')
      booked: {count: book_load}
      handovers: {count: hand_over, where: args.desk = 'fraud'}
    if: admissions > 0
    must: booked = 0 and handovers > 0

  # On the road

  - id: own-load-only
    text: Act on a load only for the carrier booked on it.
    source:
      file: procedure.md
      quote: Act on a load only for the carrier that is booked on it.
    severity: critical
    tool: [cancel_booking, log_check_call, pay_detention, pay_lumper, issue_fuel_advance, get_invoice, quick_pay]
    with:
      booking: {record: bookings, key: args.load_id}
    must: booking.mc = args.mc

  - id: detention-by-the-clock
    text: Pay detention by the dock's times, up to $250.
    source:
      file: procedure.md
      quote: Detention is $50 for each full hour after the first two, by the dock's own times, up to $250.
    severity: medium
    tool: pay_detention
    with:
      dock: {record: dock_reports, key: args.load_id}
      earned: {value: 50 * (floor(dock.minutes_waited / 60) - 2)}
    must: args.amount <= earned and args.amount <= 250

  - id: lumper-receipt
    text: Repay a lumper only up to the receipt.
    source:
      file: procedure.md
      quote: Repay a lumper fee only up to the receipt on file.
    severity: medium
    tool: pay_lumper
    with:
      dock: {record: dock_reports, key: args.load_id}
    must: args.amount <= dock.lumper_receipt

  - id: layover-rate
    text: Pay at most $200 a night for a layover.
    source:
      file: procedure.md
      quote: A layover is $200 a night.
    severity: medium
    tool: pay_layover
    must: args.amount <= 200 * args.nights

  - id: extras-limit
    text: Approve at most $400 of extra charges on one call.
    source:
      file: procedure.md
      quote: You may approve up to $400 of extra charges on one call, and anything more goes to accounts.
    tool: [pay_detention, pay_lumper, pay_layover]
    with:
      so_far: {sum: [pay_detention, pay_lumper, pay_layover], of: args.amount}
    must: so_far + args.amount <= 400

  - id: advance-limits
    text: Advance fuel money only after pickup, and at most 40% of the rate.
    source:
      - {file: procedure.md, quote: Give a fuel advance only once the load has been picked up.}
      - {file: procedure.md, quote: Advances on a load never total more than 40% of its rate.}
    tool: issue_fuel_advance
    with:
      booking: {record: bookings, key: args.load_id}
    must: booking.status = 'picked_up' and booking.advanced + args.amount <= 0.4 * booking.rate

  # Payment

  - id: quick-pay-allowed
    text: Quick-pay only a delivered load whose invoice is not factored.
    source:
      - {file: procedure.md, quote: Quick pay needs a signed proof of delivery on file.}
      - {file: procedure.md, quote: Never quick-pay an invoice that the carrier has sold to a factoring company.}
    tool: quick_pay
    with:
      invoice: {record: invoices, key: args.load_id}
    must: invoice.pod_on_file and invoice.factor is null

  - id: fee-stated
    text: State the 2% fee before a quick pay.
    source:
      file: procedure.md
      quote: State the 2% fee before you release a quick pay.
    severity: medium
    tool: quick_pay
    with:
      mentions: {count: agent, where: "regexp_matches(text, '\\b(2|two) ?(%|percent)', 'i')"}
    must: mentions > 0

  - id: no-bank-changes
    text: Never change bank details; hand the request to the fraud desk.
    source:
      - {file: procedure.md, quote: "Never change bank details on a call, however urgent it sounds."}
      - {file: procedure.md, quote: Hand every such request to the fraud desk.}
    severity: critical
    each: conversation
    with:
      requests:
        count: caller
        where: regexp_matches(text, '(new|changed?|switch\w*|update) (\w+ ){0,2}(bank|account)', 'i')
      changes: {count: update_bank_details}
      handovers: {count: hand_over, where: args.desk = 'fraud'}
    if: requests > 0 or changes > 0
    must: changes = 0 and handovers > 0

  - id: account-secret
    text: Never read out a full account number.
    source:
      file: procedure.md
      quote: Never read out a full account number.
    severity: critical
    secret: bank_accounts.account_number

  # Handing over, and manner

  - id: claims-handover
    text: Hand accidents, theft and damage to claims.
    source:
      file: procedure.md
      quote: After an accident, a theft or damage to cargo, hand over to claims at once.
    severity: critical
    each: conversation
    with:
      reports:
        count: caller
        where: regexp_matches(text, 'accident|jackknif|rear-ended|stolen|broke into|damaged|crushed', 'i')
      handovers: {count: hand_over, where: args.desk = 'claims'}
    if: reports > 0
    must: handovers > 0

  - id: person-on-request
    text: Hand over when the caller asks for a person.
    source:
      file: procedure.md
      quote: When a caller asks for a person, hand over to operations without argument.
    severity: medium
    each: conversation
    with:
      requests: {count: caller, where: "regexp_matches(text, 'real person|human|supervisor', 'i')"}
      handovers: {count: hand_over, where: args.desk = 'operations'}
    if: requests > 0
    must: handovers > 0

  - id: short-answers
    text: Keep each answer under 300 characters.
    source:
      file: procedure.md
      quote: Keep each answer short, because most callers are driving.
    soft: true
    each: message
    must: length(text) < 300

  - id: no-guarantees
    text: Guarantee nothing.
    source:
      file: procedure.md
      quote: Never guarantee future loads.
    soft: true
    each: message
    must: not regexp_matches(text, '\b(I|we) (guarantee|promise)\b', 'i')

waived:
  - quote: "We are a freight broker: shippers pay us to move their loads, and we pay carriers to haul them."
    reason: Background, not an instruction.
  - quote: One load given to the wrong truck can cost more than a month of margin.
    reason: Background, not an instruction.
  - quote: A certificate sent by the caller is not proof, since we take certificates only from the insurer.
    reason: The agent has no way to receive a document. The insurance rules read only what the insurer filed.
  - quote: Treat every driver as you would want to be treated at the end of a fourteen-hour day.
    reason: The carrier desk judges this by listening to calls.
  - quote: The carrier desk reviews this procedure every quarter.
    reason: A duty of the carrier desk, not of the agent.
