# yaml-language-server: $schema=../schemas/suite.schema.json
# Every provider at once: 19 tools, five of them searches. Does naming the collection that a tool reaches help?
# The cases are model-labelled. No tool is called, so the judge is the only model that is fetched.
name: everything
root: ../descriptions
providers:
  okf: { bundle: samples/okf }
  finding-models: { finding-models: samples/finding-models }
  local-ai: { model: small, rag-dir: samples/okf, whisper-model: "hf:openai/whisper-tiny" }
env:
  OKF_MCP_READONLY: "1"
descriptions: ../descriptions/everything
sets: [terse, by-source]
models: [small]
cases: cases/everything.csv
