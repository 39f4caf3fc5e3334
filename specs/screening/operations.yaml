# yaml-language-server: $schema=../../schemas/team.schema.json
team: operations
version: 2
owners: [operations-lead@example.com]
goal: The eye clinic can see everyone who is referred.
costs: {unit: GBP, true_positive: 90, false_positive: 90, false_negative: 3000}
criteria:
  - id: clinic-capacity
    metric: flagged
    max: 260 per week
    why: The clinic has 260 appointments a week.
  - id: budget
    metric: total_cost
    max: 60000 per week
    severity: warn
    why: Appointments and late treatment come from one budget.
