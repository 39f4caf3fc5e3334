# yaml-language-server: $schema=../../schemas/team.schema.json
team: support
version: 1
owners: [support-lead@example.com]
goal: Honest customers are seldom kept waiting.
criteria:
  - id: few-holds
    metric: false_positive_rate
    max: 4%
    for_each: month
    why: Each honest payment that is held is a call from an angry customer.
