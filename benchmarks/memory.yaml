# yaml-language-server: $schema=../schemas/suite.schema.json
# Two edits that look harmless, each planted in one description. The cases and the answers are a model's.
# The tools are those of @modelcontextprotocol/server-memory 2026.8.31, which is under the MIT licence.
name: memory
surface: samples/memory/surface.json
descriptions: samples/memory
sets: [original, friendly, frugal]
models: [agent]
reader: claude
rivals:
  - { host: claude-code }
cases: cases/memory.csv
