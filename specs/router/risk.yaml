# yaml-language-server: $schema=../../schemas/team.schema.json
team: risk
version: 2
owners: [fraud-lead@example.com]
goal: A report of fraud reaches an investigator at once.
costs:
  unit: EUR
  matrix:
    fraud: {billing: 120, delivery: 200, returns: 200, technical: 200}
  default: 4
criteria:
  - id: catch-fraud
    metric: recall
    with: {class: fraud}
    min: 90%
    why: While the ticket waits in another queue, the account is still open to the thief.
  - id: loss-budget
    metric: total_cost
    max: 100000 per month
    severity: warn
    why: Losses from late reports should stay within the provision for them.
