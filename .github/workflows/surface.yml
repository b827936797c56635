name: Tool surface

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: surface-${{ github.ref }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: ./
        with:
          surface: surface.json
          suite: .github/surface-suite.yaml
          fail-on: breaking, worse
