name: Carrier line
customer: Kestrel Lane Logistics
procedure: [procedure.md]
now: 2026-03-10T09:30:00
timezone: America/Chicago

agent: scripted:careful
careless: [scripted:naive]

records:
  carriers: {file: records/carriers.csv, key: mc, shown_by: get_carrier}
  authorities: {file: records/authorities.csv, key: mc, shown_by: check_authority}
  policies: {file: records/policies.csv, key: mc, shown_by: check_insurance}
  bank_accounts: {file: records/bank_accounts.csv, key: mc, shown_by: {tool: get_invoice, path: remit_to}}
  loads: {file: records/loads.csv, key: load_id, shown_by: [get_load, search_loads]}
  bookings: {file: records/bookings.csv, key: load_id, shown_by: [get_booking, book_load, issue_fuel_advance]}
  dock_reports: {file: records/dock_reports.csv, key: load_id, shown_by: get_dock_report}
  invoices: {file: records/invoices.csv, key: load_id, shown_by: [get_invoice, quick_pay]}
  charges: {key: [load_id, kind], shown_by: [pay_detention, pay_lumper, pay_layover]}

traces:
  private: [contact, caller_id, account_number]
