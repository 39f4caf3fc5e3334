# yaml-language-server: $schema=../../schemas/team.schema.json
team: data-science
version: 2
owners: [data-science-lead@example.com]
goal: We learn of a change before the chargebacks tell us.
criteria:
  - id: separates
    metric: roc_auc
    min: 0.9
    for_each: month
    why: Below this, no cutoff serves both risk and support.
  - id: same-channels
    metric: drift
    with: {column: channel}
    max: 0.2
    for_each: month
    severity: warn
    why: Labels take months to arrive, and the inputs are known at once.
  - id: same-amounts
    metric: drift
    with: {column: amount, method: ks}
    max: 0.1
    for_each: month
    severity: warn
    why: The model leans on the amount more than on any other input.
