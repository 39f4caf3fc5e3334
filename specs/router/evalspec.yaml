# yaml-language-server: $schema=../../schemas/evalspec.schema.json
format: 1
name: Support ticket router
about: A model sends each support ticket to one of five queues. The predictions are simulated.
task: multiclass
columns:
  label: queue
  scores: {billing: p_billing, delivery: p_delivery, fraud: p_fraud, returns: p_returns, technical: p_technical}
class_weights: {fraud: 1}  # The largest score × weight wins. A class that is not named has the weight 1.
volume: {items: 30000, per: month}
words: {items: tickets}
