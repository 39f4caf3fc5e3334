# yaml-language-server: $schema=../../schemas/team.schema.json
team: data-science
version: 1
owners: [data-science-lead@example.com]
goal: The test says how the model will do on new patients.
criteria:
  - id: separates
    metric: roc_auc
    min: 0.85
    why: A model that ranks well can be tuned later without retraining.
  - id: not-overfitted
    metric: roc_auc
    versus: train
    no_worse_than: 0.03
    why: A model that does far better on its training data has learnt it by heart.
  - id: enough-stays
    metric: rows
    min: 1000
    why: With fewer, the figures owe too much to luck.
  - id: fair-split
    metric: class_shift
    max: 5%
    why: The test data should be as hard as the training data.
  - id: new-patients
    metric: train_overlap
    with: {columns: [patient]}
    max: 0
    why: The model will meet patients that it has never seen.
  - id: no-give-away
    metric: feature_leakage
    max: 0.9
    why: No one fact known at discharge foretells a readmission that well.
