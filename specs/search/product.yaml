# yaml-language-server: $schema=../../schemas/team.schema.json
team: product
version: 1
owners: [product-lead@example.com]
goal: People trust the first page, and do not wade through noise.
criteria:
  - id: little-noise
    metric: precision
    min: 50%
    why: People stop reading when most results are beside the point.
  - id: quick-answer
    metric: hit_rate@3
    min: 90%
    for_each: language
    why: Every office should get something useful at a glance.
