# Runs the end-to-end tests on macOS, when started by hand.
name: macOS
on: workflow_dispatch
permissions:
  contents: read
jobs:
  end-to-end:
    runs-on: macos-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: scripts/test-macos
