"""Writes `docs/findings.md` from the bundled known failures, so that the two cannot drift."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from itertools import groupby

from portproof.conformance import known
from portproof.conformance.known import Known
from portproof.reports.model import Finding

_PREAMBLE = """\
# Findings

<!-- Generated: python -m portproof.conformance.known.findings_page > docs/findings.md -->

Defects that Portproof shows in released code. A run reports one as `known`, and only for the
inputs and releases given here: any other failure of the same clause is a `fail`. A range with no
upper end is still open in the newest release that [was checked](backends.md#releases).

Each snippet needs only the affected release, with no GPU and no model weights. `tox -e findings`
runs each in such a release and compares what it prints, after the libraries' own log lines. Those
for TensorRT-LLM run when `PORTPROOF_TENSORRT_LLM` names a checkout.
"""

_CONVENTIONS = """\
## Conventions

Stacks differ in these too, and none of them is wrong.

| Op | What differs | What Portproof does |
|---|---|---|
| `embed_codes` | vLLM-Omni adds the text row first, and Moshi last. In bfloat16, 256 + 1 + 1 is \
then 256 or 258 | allows any order, and reports which one a backend matches |
| `qwen3_audio_tokens` | transformers drops a last partial hop, unless the clip is batched with a \
longer one. vLLM pads it. 1,281 samples give 1 or 2 tokens | allows either, if kept to |
| `quiet_spans` | where to cut when no window fits, or all hold NaN | allows any cut in the region |
| `merge_overlap` | whether one shared token at a seam is an overlap. transformers needs two \
| allows either |
| `merge_multimodal` | vLLM and transformers take placeholders with no item at all for a step \
without media | allows that, or a refusal |
| `image_attention_mask` | for an image longer than the sliding window, vLLM drops its \
bidirectional attention and transformers clips it | leaves that out: Gemma 3's images are shorter |
| `beam_score` | vLLM 0.30 leaves a final end id out of the length, and 0.33 counts it \
| takes the length as a parameter |
| `accept_draft_paths` | whether an end id after a fully matched path finishes the request \
| allows either |
"""


def bundled() -> tuple[list[Finding], list[Known]]:
    """Every finding, by package and with the open ones first, and every known failure."""
    files = [known.read(path, bundled=True) for path in known.bundled_files()]
    findings = [finding for file in files for finding in file.findings.values()]
    findings.sort(key=lambda finding: (finding.package or "", finding.fixed_in is not None))
    return findings, [entry for file in files for entry in file.known]


def page() -> str:
    findings, entries = bundled()
    lines = [_PREAMBLE, "| Package | Model | Finding | Fixed in |", "|---|---|---|---|"]
    for f in findings:
        lines.append(_row(f.package, f.model, f"[{f.title}](#{f.id})", f.fixed_in or "open"))
    for package, some in groupby(findings, lambda finding: finding.package):
        lines += ["", f"## {package}"]
        for finding in some:
            lines += _section(finding, [k for k in entries if k.finding == finding.id])
    return "\n".join([*lines, "", _CONVENTIONS])


def _section(finding: Finding, entries: Sequence[Known]) -> Iterator[str]:
    releases = f"{finding.package} `{finding.versions}`" if finding.versions else finding.package
    facts = {
        "Releases": f"{releases}, fixed in {finding.fixed_in}" if finding.fixed_in else releases,
        "Trigger": finding.trigger,
        "Expected": finding.expected,
        "Actual": finding.actual,
        "Why": finding.why,
        "Breaks": ", ".join(dict.fromkeys(f"`{entry.clause}`" for entry in entries)),
    }
    yield from ("", f'<a id="{finding.id}"></a>', "", f"### {finding.title}", "")
    yield from (finding.effect or "", "")
    yield from (f"- **{name}:** {text}" for name, text in facts.items() if text)
    yield from ("", "```python", (finding.snippet or "").strip(), "```")
    yield from ("", "It prints:", "", "```text", (finding.prints or "").strip(), "```")


def _row(*cells: str | None) -> str:
    return "| " + " | ".join((cell or "").replace("|", "\\|") for cell in cells) + " |"


if __name__ == "__main__":
    sys.stdout.buffer.write(page().encode())
