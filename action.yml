name: Portproof
description: Check a port or an inference stack against Portproof's clauses, or gate its latency.
branding:
  icon: check-square
  color: green

inputs:
  backends:
    description: Ports, bundled names or name==version, separated by spaces. Quote a path that has one.
    default: ""
  command:
    description: check, bench, or report to merge shards and pass or fail on the whole.
    default: check
  runs:
    description: For report, the folders that hold the runs, separated by spaces.
    default: ""
  against:
    description: For bench, what the gate compares with. A backend, git:REF, or auto for the change's base.
    default: ""
  ops:
    description: The ops, separated by spaces. Empty for all.
    default: ""
  op-file:
    description: Files that define ops of your own, separated by spaces. Quote a path that has one.
    default: ""
  inputs:
    description: For check, a table or a folder of media. These inputs are checked, and no others.
    default: ""
  model:
    description: For check, the models whose token counts, inputs and answers are checked, separated by spaces.
    default: ""
  engine-arg:
    description: For check, the engine's settings as KEY=VALUE, separated by spaces. Quote JSON.
    default: ""
  served-model:
    description: For check, a server's name for the model to ask. Its key goes in the variable PORTPROOF_API_KEY.
    default: ""
  min-coverage:
    description: For check, the least share of its cases that a backend must answer, such as 0.9.
    default: ""
  python:
    description: The interpreter that has the backends' dependencies, as a path or a name on PATH.
    default: ""
  profile:
    description: For check, quick or full.
    default: ""
  device:
    description: auto, cpu, cuda or cuda:N.
    default: ""
  shard:
    description: For check, this job's part of the run, such as 2/4.
    default: ""
  strict:
    description: true to fail on warnings, known failures and an inconclusive gate too.
    default: "false"
  args:
    description: More arguments. They are split at spaces, with quotes, and no shell sees them.
    default: ""
  artifact:
    description: The name under which the results and the report are uploaded. Empty for no upload.
    default: ""

outputs:
  exit-code:
    description: Portproof's exit code. The step fails unless it is 0.
    value: ${{ steps.run.outputs.exit-code }}
  folder:
    description: The folder with results.json or bench.json, index.html, summary.md, junit.xml and badge.svg.
    value: ${{ steps.run.outputs.folder }}

runs:
  using: composite
  steps:
    # Its own environment, so that the job's packages stay as they are.
    - name: Install Portproof
      shell: bash
      run: |
        python3 -m venv "$RUNNER_TEMP/portproof-env"
        "$RUNNER_TEMP/portproof-env/bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH"
    # The inputs travel as one JSON value in a variable, and are never part of a script.
    - name: Run Portproof
      id: run
      shell: bash
      env:
        ACTION_INPUTS: ${{ toJSON(inputs) }}
      run: |
        "$RUNNER_TEMP/portproof-env/bin/python" "$GITHUB_ACTION_PATH/.github/action.py"
    - name: Upload the report
      if: ${{ !cancelled() && inputs.artifact != '' && steps.run.outputs.folder != '' }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}
        # affected.jsonl has the labels of `inputs`, which may be private.
        path: |
          ${{ steps.run.outputs.folder }}
          !${{ steps.run.outputs.folder }}/affected*.jsonl
