# yaml-language-server: $schema=../schemas/suite.schema.json
# Three ways of wording the workspace tools, against their built-in text. The cases are model-labelled.
name: workspace
root: ../descriptions # No tool is called, so any folder would do.
descriptions: ../descriptions
sets: [original, terse, behavioural, example-led]
models: [small]
k: [1, 3]
cases: [cases/workspace-starter.csv, cases/workspace-more.csv]
