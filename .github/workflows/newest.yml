name: Newest releases

on:
  schedule:
    - cron: "43 3 * * 2"
  workflow_dispatch:

permissions:
  contents: read

concurrency: newest

jobs:
  newest:
    name: ${{ matrix.backend }}
    runs-on: ubuntu-latest
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        backend: [vllm, vllm-omni, nemo, sglang, transformers, faster-whisper, moshi, openvino]
        include:
          - backend: vllm
            flags: --model qwen2_5_vl --model gemma3 --model qwen2_audio
          - backend: transformers
            flags: --model qwen2_5_vl --model gemma3 --model qwen2_audio
    steps:
      - name: Make room for the wheels
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /usr/local/.ghcup
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install tox tox-uv
      - name: Look for the findings, and check the release
        run: tox -e newest -- ${{ matrix.backend }} ${{ matrix.flags }} --out newest
      - name: Keep the record's new rows
        if: ${{ !cancelled() }}
        run: |
          mkdir -p newest
          git diff -- conformance/known/releases.toml > newest/releases.patch
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: newest-${{ matrix.backend }}
          path: newest
