# yaml-language-server: $schema=../../schemas/team.schema.json
team: data-science
version: 1
owners: [data-science-lead@example.com]
goal: The new ranker is really better than the one that it replaces.
criteria:
  - id: beats-production
    metric: ndcg@10
    versus: baseline
    better_by: 0.05
    confidence: 95%
    why: A migration is worth its risk only for a clear gain.
