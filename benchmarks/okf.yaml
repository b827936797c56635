# Which of the eleven OKF tools fits a request? The cases are model-labelled. No tool is called.
name: okf
providers:
  okf: { bundle: samples/okf }
env:
  OKF_MCP_WRITABLE: "1"
  OKF_MCP_READONLY: "0"
descriptions: ../descriptions/okf
sets: [original, terse, requests]
models: [small]
cases: cases/okf.csv
