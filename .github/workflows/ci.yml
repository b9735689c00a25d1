name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      # Debian 12, whose packages the corpus tests count, and the Rust whose messages ui-tests expects.
      image: rust:1.95-bookworm
      # MPI ranks talk through shared memory.
      options: --shm-size 1g
    steps:
      - uses: actions/checkout@v5
        with:
          # scripts/semver-checks needs the released commit.
          fetch-depth: 0
      - name: Install the tools that the image lacks
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          rustup component add clippy rustfmt
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: .ci/run
