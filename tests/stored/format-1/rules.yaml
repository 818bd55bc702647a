rules:
  - id: look-up-first
    text: Look a loan up before renewing it.
    source: {file: procedure.md, quote: Look the loan up before you renew it.}
    tool: renew
    with:
      lookup: {last: get_loan, same: [loan_id]}
    must: lookup is not null

  - id: two-renewals
    text: Renew a loan twice at most.
    source: {file: procedure.md, quote: A loan can be renewed twice at most.}
    severity: critical
    tool: renew
    with:
      loan: {record: loans, key: args.loan_id}
    must: loan.renewals < 2
