name: CPU

on:
  push:
  pull_request:

permissions:
  contents: read

concurrency:
  group: cpu-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    # .ci/run installs Debian's packages, as root.
    container:
      image: python:3.11-bookworm
      volumes:
        - /usr/local/lib/android:/spare/android
        - /usr/share/dotnet:/spare/dotnet
    steps:
      - name: Make room for vLLM's wheels
        run: rm -rf /spare/android/* /spare/dotnet/*
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # The checkout is the runner's user's, and git refuses root a repository that is another's.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  # The Action as a user would use it: two shards, and a job that merges them.
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./
        with:
          backends: numpy
          shard: ${{ matrix.shard }}/2
          artifact: shard-${{ matrix.shard }}

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: shards
      - uses: ./
        with:
          command: report
          runs: shards
          artifact: report
