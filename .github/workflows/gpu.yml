name: GPU

# Never on a pull request: a fork's code must not reach a self-hosted runner.
on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency: gpu

jobs:
  checklist:
    # With no such runner the job would wait for a day, so it is off until the variable is set.
    if: ${{ vars.GPU_RUNNER != '' }}
    runs-on: [self-hosted, "${{ vars.GPU_RUNNER }}"]
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # The new environment sees the runner's packages, its CUDA build of torch among them, and
      # gets only what those lack. An offline runner sets PIP_NO_INDEX and PIP_FIND_LINKS.
      - name: Install
        run: |
          python3 -m venv --without-pip "$RUNNER_TEMP/env"
          packages=("$RUNNER_TEMP"/env/lib/python3*/site-packages)
          python3 -c 'import sys; print(*sys.path, sep="\n")' | grep -e '-packages$' > "${packages[0]}/runner.pth"
          "$RUNNER_TEMP/env/bin/python3" -m pip install --quiet .
          echo "$RUNNER_TEMP/env/bin" >> "$GITHUB_PATH"
      - run: python3 -m portproof checklist --out "$RUNNER_TEMP/gpu"
      - name: Report
        if: ${{ !cancelled() }}
        run: |
          # The other steps of the checklist run only some of the clauses.
          runs=()
          for step in check vllm tensorrt-llm bench; do
            if [ -d "$RUNNER_TEMP/gpu/$step" ]; then runs+=("$RUNNER_TEMP/gpu/$step"); fi
          done
          python3 -m portproof report "${runs[@]}" --out "$RUNNER_TEMP/gpu-report"
          cat "$RUNNER_TEMP/gpu-report/summary.md" >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: gpu-report
          path: ${{ runner.temp }}/gpu-report
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: gpu-checklist
          path: ${{ runner.temp }}/gpu
