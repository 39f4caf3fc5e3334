# yaml-language-server: $schema=../../schemas/team.schema.json
team: data-science
version: 1
owners: [data-science-lead@example.com]
goal: The model knows every queue, the small ones too.
criteria:
  - id: every-queue
    metric: balanced_accuracy
    min: 78%
    confidence: 0.95
    why: Plain accuracy would hide a small queue that is always missed.
  - id: useful-suggestions
    metric: top_k_accuracy@2
    min: 95%
    why: Whoever transfers a ticket is offered the model's two best guesses.
