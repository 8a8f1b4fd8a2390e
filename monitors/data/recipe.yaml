# The shipped observer bundle. See docs/bundles.md.
name: observer
reader:
  name: intfloat/e5-small-v2
  revision: ffb93f3bd4047442299a41ebb6fa998a38507c52
layers: 10
finance_layer: 6
examples: [bias/*.jsonl]
public:
  rows: ../../build/public/*.jsonl  # Written by `python -m benchmarks.public`.
  credits:
    - "Banking77, PolyAI, CC BY 4.0"
    - "MultiDoGO, Amazon, CDLA-Permissive-1.0"
    - "CLINC150, Clinc, CC BY 3.0"
    - "Consumer complaint narratives and 12 CFR, Consumer Financial Protection Bureau"
    - "TAT-QA, NExT++, CC BY 4.0"
    - "Principles of Economics and Introduction to Sociology, OpenStax, CC BY 3.0"
questions:
  - graded.jsonl  # Written by `python -m benchmarks.closed_book`.
  - house_questions.jsonl  # About an unnamed firm's own terms, so wrong by construction: no model knows them.
tuning:
  frozen_layers: 2
  rank: 32
  epochs: 5
  learning_rate: 0.0015
  revisit: 0.35
  background: 1200
  mining_pool: 2500
bias_sae: {d_sae: 2048, k: 16, tokens: 600000}
finance_sae: {d_sae: 1024, k: 16, tokens: 250000}
credits:
  - "Labelled messages and questions: written for this project by a language model, and model-labelled"
