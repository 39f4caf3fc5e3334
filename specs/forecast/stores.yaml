# yaml-language-server: $schema=../../schemas/team.schema.json
team: stores
version: 2
owners: [head-of-stores@example.com]
goal: Customers rarely find the shelf empty.
costs: {unit: EUR, under: 2.5, over: 0.4}
criteria:
  - id: few-stock-outs
    metric: under_rate
    max: 15%
    why: A day that is forecast too low ends with an empty shelf.
  - id: no-region-left-short
    metric: under_rate
    for_each: region
    max: 25%
    severity: warn
    why: A good average must not hide a region that often runs out.
  - id: lost-sales-budget
    metric: total_cost
    max: 70000 per month
    severity: warn
    why: A customer who finds no bread often does the whole shop elsewhere.
