# yaml-language-server: $schema=../../schemas/evalspec.schema.json
# evalspec check specs/leaky specs/leaky/predictions.csv --train specs/leaky/train.csv --production specs/leaky/production.csv
format: 1
name: Hospital readmission
about: >-
  A model picks the patients who are likely to be back within 30 days, so that a nurse can call them.
  It meets every criterion of quality, on a test set that flatters it. The stays are simulated.
task: binary
columns: {id: stay, label: readmitted, score: score}
positive: "yes"
cutoff: 0.5  # A stay with this score or more gets a call.
features: [age, nights, earlier_stays, ward, billed_days]
words: {items: stays, positives: readmissions, negatives: recoveries, flagged: called}
