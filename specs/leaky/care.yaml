# yaml-language-server: $schema=../../schemas/team.schema.json
team: care
version: 1
owners: [head-of-nursing@example.com]
goal: Nurses call the patients who need it.
costs: {unit: EUR, false_negative: 2500, false_positive: 40}
criteria:
  - id: reach-patients
    metric: recall
    min: 80%
    why: A call in the first week can prevent a second stay.
  - id: calls-worthwhile
    metric: precision
    min: 70%
    why: The nurses have time for few calls.
  - id: cost-per-stay
    metric: cost
    max: 100
    why: The programme must cost less than the stays that it prevents.
