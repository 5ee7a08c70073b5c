name: Site

on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency: site

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    permissions:
      actions: read
      contents: read
    steps:
      - name: Make room for several releases of vLLM
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /usr/local/.ghcup
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Fetch the GPU runner's results for this commit, if there are any
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          id=$(gh run list --workflow gpu.yml --commit "$GITHUB_SHA" --status success \
            --limit 1 --json databaseId --jq '.[].databaseId')
          if [ -n "$id" ]; then gh run download "$id" --name gpu-report --dir "$RUNNER_TEMP/gpu"; fi
      - name: Check and time every backend
        run: |
          also=()
          if [ -d "$RUNNER_TEMP/gpu" ]; then also=(--also "$RUNNER_TEMP/gpu"); fi
          python -m pip install tox tox-uv
          tox -e site -- "${also[@]}"
          cat site/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site

  publish:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
