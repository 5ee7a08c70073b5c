"""Writes the tables of `docs/findings.md`, and the README's count of defects."""

from __future__ import annotations

import re
import sys
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from portproof.conformance.known.catalogue import FINDINGS, bundled
from portproof.reports.format.finding import GRADES, Finding
from portproof.reports.text import listed, one_line, plural

COMMAND = "python -m portproof.conformance.known.findings_page --write"
_TABLES = re.compile(r"(?s)(<!-- Generated.*?-->\n).*(<!-- End of what is generated -->)")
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
_OPENINGS = {
    "Could not be tried": ("Any of these may give a wrong answer or a failed request.", ""),
}


def headline(findings: Sequence[Finding]) -> tuple[str, str]:
    """The count of defects, and the words that follow it."""
    harmful = [finding for finding in findings if finding.harmful]
    fixed = sum(finding.fixed_in is not None for finding in harmful)
    packages = {_NAMES.get(f.package or "", f.package or "") for f in harmful}
    untried = sum(finding.untried for finding in findings)
    return plural(len(harmful), "defect"), (
        "that give a wrong answer or a failed request, "
        f"in releases of {listed(sorted(packages, key=str.lower), 20)}: "
        f"{len(harmful) - fixed} still open, and {fixed} fixed upstream. "
        "Each has a script that shows it."
        + f" The effect of {untried} more could not be tried."
        * bool(untried)
    )


def readme(text: str) -> str:
    """The README, with its bullet about the findings renewed."""
    count, rest = headline(bundled()[0])
    bullet = f"- [{count}](docs/findings.md) {rest}"
    lines = textwrap.fill(bullet, 100, subsequent_indent="  ", break_on_hyphens=False) + "\n"
    renewed, found = _BULLET.subn(lambda _: lines, text)
    if found != 1:
        raise ValueError("the README needs one bullet that starts with a link to docs/findings.md")
    return renewed


def page(text: str) -> str:
    """The page, with its tables renewed."""
    findings, known = bundled()
    places = {one.finding: one.path.relative_to(FINDINGS.parent) for one in known if one.path}

    def row(finding: Finding) -> dict[str, str | None]:
        link = f"[{finding.title}](../conformance/known/{places[finding.id].as_posix()})"
        reach = f"{len(finding.common_reached)} of {finding.common_tried}"
        counted = {
            "Grade": GRADES[finding.grade or "untried"],
            "Everyday inputs": finding.common and reach,
        }
        return {
            "Package": ", and through ".join([finding.package or "", *finding.through]),
            "Model": finding.model,
            "Defect" if finding.harmful else "Finding": link,
            **(counted if finding.harmful else {"Why": finding.effect}),
            "Fixed in": finding.fixed_in,
        }

    sections = {
        "Open defects": [f for f in findings if f.harmful and not f.fixed_in],
        "Could not be tried": [f for f in findings if f.untried],
        "Fixed defects": [f for f in findings if f.harmful and f.fixed_in],
        "Negligible": [f for f in findings if f.grade == "negligible"],
    }
    lines = ["", " ".join(headline(findings))]
    for title, some in sections.items():
        lines += ["", f"## {title}", "", *_OPENINGS.get(title, ()), *_table(list(map(row, some)))]
    return _TABLES.sub(lambda found: "\n".join([found[1].rstrip(), *lines, "", found[2]]), text)


def _table(rows: Sequence[Mapping[str, str | None]]) -> Iterator[str]:
    """A column that is empty in every row is left out."""
    names = [name for row in rows[:1] for name in row if any(other[name] for other in rows)]
    yield from (_row(names), "|" + "---|" * len(names)) if rows else ("None.",)
    yield from (_row([row[name] for name in names]) for row in rows)


def _row(cells: Sequence[str | None]) -> str:
    return "| " + " | ".join(one_line(cell or "").replace("|", "\\|") for cell in cells) + " |"


if __name__ == "__main__":
    if sys.argv[1:] != ["--write"]:
        sys.exit(f"Run it in a checkout, as {COMMAND}")
    for path, renew in ((Path("README.md"), readme), (Path("docs/findings.md"), page)):
        path.write_text(renew(path.read_text("utf-8")), "utf-8")
