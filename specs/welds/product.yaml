# yaml-language-server: $schema=../../schemas/team.schema.json
team: product
version: 3
owners: [product-lead@example.com]
goal: Customers rarely receive a defective item.
costs: {unit: EUR, false_negative: 400, false_positive: 12}
criteria:
  - id: catch-defects
    metric: recall
    min: 90%
    why: Each escaped defect is a warranty claim.
  - id: warranty-budget
    metric: total_cost
    max: 350000 per month
    severity: warn
    why: Claims and rework should stay within the quality budget.
