# yaml-language-server: $schema=../../schemas/evalspec.schema.json
format: 1
name: Contract search
about: A search engine ranks contracts for each query, and the top few are shown. The predictions are simulated.
task: ranking
columns: {query: query, item: document, score: score, label: relevance}
depth: 10  # How many results are shown.
baseline: {score: old_score}
volume: {items: 40000, per: month}
words: {items: searches}
