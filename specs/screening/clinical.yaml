# yaml-language-server: $schema=../../schemas/team.schema.json
team: clinical
version: 4
owners: [clinical-lead@example.com]
goal: Almost nobody who needs treatment is sent home.
criteria:
  - id: find-disease
    metric: sensitivity
    min: 90%
    confidence: 0.95
    why: Sight that is lost before the next screening does not come back.
  - id: every-age
    metric: sensitivity
    for_each: age_band
    min: 80%
    min_rows: 200
    why: Cataracts blur the pictures of older patients, and a good average could hide that.
  - id: beats-current
    metric: roc_auc
    versus: baseline
    better_by: 0.005
    confidence: 0.95
    why: A change of model must be worth retraining the staff.
