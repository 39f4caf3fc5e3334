# yaml-language-server: $schema=../../schemas/team.schema.json
team: support
version: 4
owners: [support-lead@example.com]
goal: Customers are helped by the first person who reads their ticket.
costs:
  unit: EUR
  matrix:
    billing: {fraud: 25}
    delivery: {fraud: 25}
    returns: {fraud: 25}
    technical: {fraud: 25}
  default: 6
criteria:
  - id: few-frozen-accounts
    metric: confusion_rate
    with: {actual: billing, predicted: fraud}
    max: 4%
    why: A billing question that is taken for fraud freezes an honest customer's account.
  - id: right-first-time
    metric: accuracy
    for_each: channel
    min: 80%
    why: Each transfer adds a day to the answer.
  - id: handling-budget
    metric: cost
    max: 3
    severity: warn
    why: Transfers and needless investigations should add little to the cost of a ticket.
