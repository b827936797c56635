# yaml-language-server: $schema=../schemas/suite.schema.json
# Does saying when to use a tool beat a few words on what it does? The cases are model-labelled.
name: starter
root: ../descriptions # No tool is called, so any folder would do.
descriptions: ../descriptions
sets: [terse, behavioural]
models: [blend]
k: [1, 3]
cases: cases/workspace-starter.csv
