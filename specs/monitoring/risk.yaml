# yaml-language-server: $schema=../../schemas/team.schema.json
team: risk
version: 2
owners: [head-of-risk@example.com]
goal: Most fraud is stopped, month after month.
criteria:
  - id: catch-fraud
    metric: recall
    min: 70%
    for_each: month
    why: The bank refunds every fraud that goes through.
