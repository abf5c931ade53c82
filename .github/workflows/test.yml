name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      matrix:
        node: [20, 22, 24]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: ${{ matrix.node }}
      - name: Allow user namespaces, which the sandbox needs
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: sh scripts/setup.sh
      - run: npm run lint && npm run typecheck && npm run boundaries && npm run schema -- --check
      - run: npm test && npm run test:slow && npm run test:corpus

  # This job has not yet been run. So far the macOS back end has been tested only by emulation, on Linux.
  macos:
    runs-on: macos-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - run: sh scripts/setup.sh
      - run: npm test
      - run: npm run test:slow -- test/sandbox/mac.slow.test.js test/workspace/relocation.slow.test.js
