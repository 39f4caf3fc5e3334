# yaml-language-server: $schema=../../schemas/team.schema.json
team: executive
version: 1
owners: [plant-director@example.com]
goal: Inspection does not eat the plant's margin.
costs: {unit: EUR, false_negative: 150, false_positive: 35}
criteria:
  - id: little-scrap
    metric: false_positive_rate
    max: 2%
    why: Every good weld scrapped is lost material and line time.
  - id: pays-off
    metric: savings
    min: 40%
    why: The station must cost clearly less than shipping uninspected.
