# yaml-language-server: $schema=../../schemas/team.schema.json
team: finance
version: 1
owners: [controller@example.com]
goal: Little bread is thrown away.
costs: {unit: EUR, under: 1.1, over: 0.9}
criteria:
  - id: little-waste
    metric: relative_bias
    max: 8%
    why: What is baked and not sold is thrown away that evening.
  - id: within-budget
    metric: total_cost
    max: 60000 per month
    why: Waste and lost margin together must stay within the budget.
