# yaml-language-server: $schema=../../schemas/team.schema.json
team: legal
version: 2
owners: [general-counsel@example.com]
goal: A search finds everything that bears on the question.
criteria:
  - id: find-everything
    metric: recall
    min: 95%
    why: A contract that is not shown is an obligation that nobody knows about.
