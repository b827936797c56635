# What workflows/surface.yml measures a pull request on: the workspace's tools, with the starter's cases.
name: surface
surface: ../surface.json
tools: [rt_*]
untested: [okf_*, "*_finding_model*", ask, rag_query, transcribe]
models: [search]
view: full # A gate cannot pass a change to a schema that the judge is not shown.
k: [1, 3]
cases: ../benchmarks/cases/workspace-starter.csv
