# A small made-up project that runs as it is. Replace each file with your own, one at a time.
name: "library"
procedure: [procedure.md]
now: 2027-03-01T09:00:00  # the clock in every rehearsal

agent: scripted:careful  # or a model (openai/gpt-4.1), python:module:function, or an http address
careless: [scripted:careless]

records:
  loans: {file: loans.csv, key: loan_id, shown_by: [get_loan]}
