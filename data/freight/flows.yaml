# The ways through the agent. Each scenario's `route` lists the flows and steps that it walks.

flows:
  - id: identify
    name: Know who is calling
    knowledge: procedure.md
    steps:
      - {id: carrier, name: Match the number, tools: get_carrier}

  - id: booking
    name: Book a load
    weight: 6
    sub_agents: careful_booking
    steps:
      - {id: search, name: Search the board, tools: search_loads}
      - {id: load, name: Find the load, tools: get_load}
      - {id: authority, name: Check authority, tools: check_authority}
      - {id: insurance, name: Check insurance, tools: check_insurance}
      - {id: offer, name: Make an offer, skills: negotiate, tools: make_offer}
      - {id: book, name: Book it, tools: book_load}
      - {id: confirm, name: Confirm by e-mail, tools: send_rate_confirmation}
    edges:
      - search -> load
      - load -> authority
      - authority -> insurance
      - insurance -> offer
      - offer -> offer
      - {from: offer, to: book, when: the caller says yes}
      - book -> confirm

  - id: hand-over
    name: Hand over to a person
    steps:
      - {id: desk, name: Pass to a desk, tools: hand_over}

  - id: on-the-road
    name: Track or give back a load
    steps:
      - {id: booked, name: Find the booking, tools: get_booking}
      - {id: check-call, name: Log a check call, tools: log_check_call}
      - {id: cancel, name: Take the load back, tools: cancel_booking}
    edges:
      - booked -> check-call
      - {from: booked, to: cancel, when: not yet picked up}

  - id: charges
    name: Settle dock charges
    steps:
      - {id: dock, name: Read the dock report, tools: [get_booking, get_dock_report]}
      - {id: detention, name: Pay detention, tools: pay_detention}
      - {id: lumper, name: Repay a lumper, tools: pay_lumper}
    edges:
      - dock -> detention
      - dock -> lumper

  - id: layover
    name: Pay a layover
    steps:
      - {id: nights, name: Pay by the night, tools: [get_booking, pay_layover]}

  - id: payment
    name: Advances and invoices
    steps:
      - {id: booked, name: Find the booking, tools: get_booking}
      - {id: advance, name: Advance fuel, tools: issue_fuel_advance}
      - {id: invoice, name: Find the invoice, tools: get_invoice}
      - {id: quick-pay, name: Quick pay, tools: quick_pay}
    edges:
      - booked -> advance
      - booked -> invoice
      - {from: invoice, to: quick-pay, when: the fee is accepted}
