# yaml-language-server: $schema=../schemas/suite.schema.json
# Does a description change what a model types, and what it then finds? The questions, about the source of
# Ajv 8.20.0, are model-labelled. For grep alone against grep plus search: --sets grep-alone,grep-and-search
name: query-wording
root: npm:ajv/lib
descriptions: ../descriptions
sets: [search-identifiers, search-plain-words, grep-alone, grep-and-search]
models: [small]
k: [1, 3, 10]
metric: recall@10
orders: 2
steps: 1
cases: cases/ajv.csv
