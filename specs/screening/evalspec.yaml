# yaml-language-server: $schema=../../schemas/evalspec.schema.json
format: 1
name: Retinal screening
about: A model picks patients to refer to an eye clinic. The patients and their scores are simulated.
task: binary
columns: {id: patient, label: disease, score: score}
cutoff: 0.5
baseline: {score: current_model, cutoff: 0.5}
prevalence: 4%  # The test set is enriched on purpose: a quarter of its patients have the disease.
volume: {items: 2000, per: week}
words: {items: patients, positives: sick patients, negatives: healthy patients, flagged: referred}
groups:
  age_band: {column: age, edges: [50, 70]}
