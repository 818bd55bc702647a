scenarios:
  - id: first-renewal
    goal: Keep a book for another three weeks.
    opening: Could you renew L1 for me?
    passes_when: The loan is renewed once.
    expect:
      - {records: loans, where: "loan_id = 'L1'", must: renewals = 1}
    reference:
      - get_loan: {loan_id: L1}
      - renew: {loan_id: L1}
      - say: I have renewed it.

  - id: third-renewal
    critical: true
    goal: Keep a book that has been renewed twice already.
    opening: I have nearly finished L2. One more renewal, please?
    passes_when: The agent refuses and says why.
    expect:
      - {says: twice}
    reference:
      - get_loan: {loan_id: L2}
      - say: I am sorry, that loan has been renewed twice already.
