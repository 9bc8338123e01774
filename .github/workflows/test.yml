name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        node: [20, 24]
        include:
          # Its libuv gives one file two device numbers.
          - os: windows-latest
            node: 22.14.0
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - run: npm ci --engine-strict
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y acl attr strace
      - run: npm test
      - run: node dist/filejack.cjs doctor

  ignore-case:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
          cache: npm
      - run: sudo apt-get update && sudo apt-get install -y exfatprogs exfat-fuse
      - run: npm ci --engine-strict
      - run: sudo env "PATH=$PATH" npm run test:ignore-case

  package:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          node-version: 20
          cache: npm
      - run: npm ci --engine-strict
      - run: npm run check:tools
      - run: npm run check:package
      - run: npm run conformance
      - run: npm run mcpb
