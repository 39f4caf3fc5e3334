# yaml-language-server: $schema=../../schemas/team.schema.json
team: engineering
version: 1
owners: [platform-lead@example.com]
goal: The model can run on the day of discharge.
criteria:
  - id: inputs-exist
    metric: missing_features
    max: 0
    why: The model gets only what the records hold when the patient leaves.
