# yaml-language-server: $schema=../../schemas/team.schema.json
team: data-science
version: 2
owners: [data-science-lead@example.com]
goal: The model is accurate, and tells defects from good welds.
criteria:
  - id: accurate
    metric: accuracy
    min: 94%
    why: Operators stop trusting a station that is often wrong.
  - id: separates
    metric: roc_auc
    min: 0.95
    why: A model that ranks well can be tuned later without retraining.
