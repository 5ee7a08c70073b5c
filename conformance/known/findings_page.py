"""Writes `docs/findings.md`, and the README's count of defects, from the bundled findings."""

from __future__ import annotations

import re
import sys
import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from portproof.conformance.known.catalogue import bundled
from portproof.conformance.known.failures import Known
from portproof.conformance.known.reach import LENGTHS, SIZES
from portproof.reports.format.finding import GRADES, Finding
from portproof.reports.text import listed, plural

__all__ = ["bundled", "page", "readme"]

COMMAND = "python -m portproof.conformance.known.findings_page --write"
#: The README's bullet that links to the page, up to the next line that is not indented.
_BULLET = re.compile(r"^- \[[^\]]*\]\(docs/findings\.md\).*\n(?:  .*\n)*", re.MULTILINE)
_NAMES = {
    "vllm": "vLLM",
    "vllm-omni": "vLLM-Omni",
    "nemo-toolkit": "NeMo",
    "moshi": "Moshi",
    "tensorrt-llm": "TensorRT-LLM",
    "sglang": "SGLang",
}

_PREAMBLE = f"""\
# Findings

<!-- Generated: {COMMAND} -->

{{headline}}

[`portproof advise`](advise.md) says which of them reach your versions, and what to pin.

| Grade | Meaning | Findings |
|---|---|--:|
| reachable | Its snippet goes through the stack's public API, with a released model's settings | \
{{reachable}} |
| seen with class defaults only | Its snippet goes through the public API, but no released \
model's settings were at hand to try | {{defaults_only}} |
| invalid input only | It takes input that the stack should have refused | {{invalid_input}} |
| a stated limit | The stack's own code or documents say that it falls short there | \
{{stated_limit}} |
| unreachable | No snippet reaches it through the public API: the stack never calls that code, \
checks the input first, or needs a GPU to get there | {{unreachable}} |

Only reachable findings count as defects. *Open* means that no tested release fixes it. A run
reports a finding as `known`, but only for its own inputs, releases and wrong answer: any other
failure of the same clause is a `fail`.
"""

_METHOD = f"""\
## How they were tested

Each snippet needs only the release, with no GPU and no model weights. So a model has one narrow
layer and a toy tokenizer, or its output is scripted where a comment says so. *Seen in* and *not in*
list the releases in which it was run; others were not tested. `tox -e findings` runs it again in
each, and compares what it prints after the libraries' own log lines. Those for TensorRT-LLM run
when `PORTPROOF_TENSORRT_LLM` names a checkout.

Where a size or a length is the trigger, these everyday inputs are held against the region of the
known failure, with any option that the trigger names turned on:

- Common camera and screen sizes, as width × height: {", ".join(f"{w} × {h}" for w, h in SIZES)}.
- Usual clip lengths, in seconds at 16 kHz, half of them round and half uneven: \
{", ".join(map(str, sorted(LENGTHS)))}.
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


def headline(findings: Sequence[Finding]) -> tuple[str, str]:
    """The count of defects, and the rest of its sentence."""
    reachable = [finding for finding in findings if finding.reachable]
    fixed = sum(finding.fixed_in is not None for finding in reachable)
    packages = {_NAMES.get(f.package or "", f.package or "") for f in reachable}
    return plural(len(reachable), "reachable defect"), (
        f"in releases of {listed(sorted(packages, key=str.lower), 20)}: "
        f"{len(reachable) - fixed} still open, and {fixed} fixed upstream."
    )


def readme(text: str) -> str:
    """The README, with its bullet about the findings renewed."""
    count, rest = headline(bundled()[0])
    bullet = f"- [{count}](docs/findings.md) {rest} Each has a snippet and a workaround."
    lines = textwrap.fill(bullet, 100, subsequent_indent="  ", break_on_hyphens=False) + "\n"
    renewed, found = _BULLET.subn(lambda _: lines, text)
    if found != 1:
        raise ValueError("the README needs one bullet that starts with a link to docs/findings.md")
    return renewed


def page() -> str:
    findings, entries = bundled()
    counts = {g.replace("-", "_"): sum(f.grade == g for f in findings) for g in GRADES}
    lines = [_PREAMBLE.format(headline=" ".join(headline(findings)), **counts)]
    reachable = [finding for finding in findings if finding.reachable]
    parts = {
        "Open defects": [finding for finding in reachable if finding.fixed_in is None],
        "Fixed defects": [finding for finding in reachable if finding.fixed_in is not None],
        "Not counted": [finding for finding in findings if not finding.reachable],
    }
    for title, some in parts.items():
        lines += [f"## {title}", "", *_table(some), ""]
    lines.append(_METHOD)
    for package, group in groupby(findings, lambda finding: finding.package):
        lines += [f"## {package}", ""]
        for finding in sorted(group, key=lambda finding: not finding.reachable):
            lines += _section(finding, [k for k in entries if k.finding == finding.id])
    return "\n".join([*lines, _CONVENTIONS])


def _table(findings: Sequence[Finding]) -> Iterator[str]:
    """A column that is empty for all of them is left out."""
    rows = [
        {
            "Package": f.package,
            "Model": f.model,
            "Finding": f"[{f.title}](#{f.id})",
            "Grade": None if f.reachable else _grade(f),
            "Everyday inputs": f.common and f"{len(f.common_reached)} of {f.common_tried}",
            "Fixed in": f.fixed_in,
        }
        for f in findings
    ]
    names = [name for row in rows[:1] for name in row if any(other[name] for other in rows)]
    yield from (_row(names), "|" + "---|" * len(names)) if rows else ("None.",)
    yield from (_row([row[name] for name in names]) for row in rows)


def _section(finding: Finding, entries: Sequence[Known]) -> Iterator[str]:
    state = f"fixed in {finding.fixed_in}" if finding.fixed_in else "open"
    facts = {
        "Grade": f"{_grade(finding)}; {state}",
        "Seen in": ", ".join(finding.seen_in),
        "Not in": ", ".join(finding.not_in),
        "Trigger": " ".join(filter(None, [finding.trigger, finding.reach])),
        "Expected": finding.expected,
        "Actual": finding.actual,
        "Why": finding.why,
        "Workaround": finding.workaround,
        "Upstream": finding.upstream,
        "Breaks": ", ".join(dict.fromkeys(f"`{entry.clause}`" for entry in entries)),
    }
    yield from (f'<a id="{finding.id}"></a>', "", f"### {finding.title}", "")
    yield from (finding.effect or "", "")
    yield from (f"- **{name}:** {text}" for name, text in facts.items() if text)
    yield from ("", "```python", (finding.snippet or "").strip(), "```")
    yield from ("", "It prints:", "", "```text", (finding.prints or "").strip(), "```", "")


def _grade(finding: Finding) -> str:
    return GRADES[finding.grade] if finding.grade else "not graded"


def _row(cells: Sequence[str | None]) -> str:
    return "| " + " | ".join((cell or "").replace("|", "\\|") for cell in cells) + " |"


if __name__ == "__main__":
    if sys.argv[1:] == ["--write"]:
        front = Path("README.md")
        front.write_text(readme(front.read_text("utf-8")), "utf-8")
        Path("docs/findings.md").write_text(page(), "utf-8")
    else:
        sys.stdout.buffer.write(page().encode())
