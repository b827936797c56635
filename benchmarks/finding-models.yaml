# Search, get or count? The cases are model-labelled. No tool is called, so no embedding model is fetched.
name: finding-models
providers:
  finding-models: { finding-models: samples/finding-models }
descriptions: ../descriptions/finding-models
sets: [original, terse, requests]
models: [small]
k: [1, 2]
cases: cases/finding-models.csv
