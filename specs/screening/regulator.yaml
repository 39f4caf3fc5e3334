# yaml-language-server: $schema=../../schemas/team.schema.json
team: regulator
version: "2026-01"
goal: Screening serves women and men equally. The rule is an example, and quotes no real regulation.
signoff: none
criteria:
  - id: equal-detection
    metric: sensitivity
    between: sex
    expect: [female, male]
    max: 5%
    fixed: true
    why: A sick patient's chance of being found must not depend on their sex.
