"""Advice as text for a terminal, as Markdown and as JSON."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from portproof.conformance.advice.advise import Advice, Advised
from portproof.reports.format.finding import GRADES, Finding, nearest_without
from portproof.reports.text import listed, one_line, plural

FORMAT = 1
_WIDTH = 100
_HARM = "wrong answer or failed request"


def as_text(advice: Advice) -> str:
    lines = []
    for package in advice.packages:
        lines.append(f"{package.name} {one_line(package.version or '?')}: {_count(package)}")
        for finding in package.counted:
            lines += ["", _wrap(f"{finding.title} [{finding.id}]", 2)]
            lines += [_wrap(f"{name}: {text}", 4) for name, text in _facts(finding, package)]
        for finding in package.untried:
            lines += ["", _wrap(f"Could not be tried: {finding.title} [{finding.id}]", 2)]
            lines += [_wrap(f"{name}: {text}", 4) for name, text in _facts(finding, package)]
        if lesser := [finding for finding in package.findings if _excuse(finding, package)]:
            lines += ["", "  Not counted:"]
        for finding in lesser:
            lines.append(_wrap(f"{finding.title} [{finding.id}]: {_excuse(finding, package)}", 4))
        lines += ["", *(_wrap(line, 2) for line in _closing(package, advice)), ""]
    lines += [_wrap(f"fixed: {finding.title} [{finding.id}]", 0) for finding in advice.fixed]
    lines += [_wrap(f"note: {one_line(notice)}", 0) for notice in advice.notices]
    lines += [_wrap(f"could not judge: {one_line(gap)}", 0) for gap in advice.gaps]
    return "\n".join([*lines, one_line(_totals(advice))]) + "\n"


def as_markdown(advice: Advice) -> str:
    from portproof.reports.views.markdown import code  # Slow to import, with all that it draws.

    lines = [f"## Findings that reach {code(advice.source)}", ""]
    if advice.model_types:
        lines += [f"For {listed([code(name) for name in advice.model_types], 20)}.", ""]
    if advice.against:
        lines += [f"Only what the change from {code(advice.against)} brings is counted.", ""]
    for gap in advice.gaps:
        lines += [f"> **Could not judge:** {code(gap, 1000)}", ""]
    lines += [line for notice in advice.notices for line in (f"> {code(notice, 1000)}", "")]
    for package in advice.packages:
        lines += [f"### {package.name} {code(package.version or '?')}: {_count(package)}", ""]
        lines += [line for sentence in _closing(package, advice) for line in (sentence, "")]
        for finding in package.findings:
            excuse = _excuse(finding, package)
            aside = f": {excuse}, and not counted" if excuse else ""
            lines.append(f"- **{finding.title}** (`{finding.id}`){aside}")
            if not excuse:
                lines += [f"  - {name}: {text}" for name, text in _facts(finding, package)]
        lines += [""] if package.findings else []
    if advice.fixed:
        fixed = (f"- {finding.title} (`{finding.id}`)" for finding in advice.fixed)
        lines += ["### Fixed by the change", "", *fixed, ""]
    return "\n".join(lines)


def as_json(advice: Advice) -> str:
    document = {
        "format": FORMAT,
        "source": advice.source,
        "model_types": advice.model_types,
        "exit_code": advice.exit_code,
        "packages": [_record(package) for package in advice.packages],
        "notices": advice.notices,
        "gaps": advice.gaps,
        "against": advice.against,
        "fixed": [finding.id for finding in advice.fixed],
    }
    return json.dumps(document, indent=1) + "\n"


def _record(package: Advised) -> dict[str, Any]:
    version = package.version or ""
    findings = [
        {
            **asdict(finding),
            "tested": finding.tested(version),
            "nearest_without": nearest_without([finding], version),
        }
        for finding in package.findings
    ]
    remaining = [finding.id for finding in package.remaining]
    untried = [finding.id for finding in package.untried]
    return {**asdict(package), "findings": findings, "remaining": remaining, "untried": untried}


def _count(package: Advised) -> str:
    if package.version is None:
        return "not judged"
    parts = [_defects(package.harmful)] if package.harmful else []
    if package.inherited:
        parts.append(f"{len(package.counted) or 'none'} of them new")
    if package.untried:
        parts.append(_untried(package.untried))
    count = ", ".join(parts) or f"no {_HARM} is known"
    if package.ignored:
        count += f", apart from {len(package.ignored)} ignored"
    return count if package.tested else f"{count}, but this release was not tested"


def _defects(findings: Sequence[Finding], new: bool = False) -> str:
    verb = "gives" if len(findings) == 1 else "give"
    return f"{plural(len(findings), 'new defect' if new else 'defect')} that {verb} a {_HARM}"


def _untried(findings: Sequence[Finding]) -> str:
    return f"{plural(len(findings), 'possible defect')} that could not be tried"


def _excuse(finding: Finding, package: Advised) -> str | None:
    """Why a finding of the package's version is set aside, if it is."""
    if finding in package.counted or finding in package.untried:
        return None
    if finding.id in package.inherited:
        return "there before the change"
    if finding.id in package.not_called:
        return f"{GRADES[finding.grade or 'untried']}, which was not seen through your engine"
    return GRADES[finding.grade or "untried"]


def _facts(finding: Finding, package: Advised) -> Iterator[tuple[str, str]]:
    version = package.version or ""
    untested = f"It was seen in {listed(finding.seen_in, 8)}, and not looked for in this release."
    facts = {
        "Grade": GRADES[finding.grade or "untried"],
        "Model": finding.model,
        "Effect": finding.effect,
        "Trigger": " ".join(filter(None, [finding.trigger, finding.reach])),
        "Workaround": finding.workaround,
        "Upstream": finding.upstream,
        "Evidence": None if finding.tested(version) else untested,
        "Nearest release without it": nearest_without([finding], version) or "none is known",
    }
    return ((name, text) for name, text in facts.items() if text)


def _closing(package: Advised, advice: Advice) -> Iterator[str]:
    left, found = len(package.remaining), len(package.harmful)
    if package.pin:
        ends = f"{found - left} of the {found}" if left else "them" if found > 1 else "it"
        yield f"Pin {package.name}=={package.pin}: it was tested, and fixes {ends}."
    elif trade := package.trade:
        brings = f", but brings {listed(trade.brings, 20)}" if trade.brings else ""
        hint = "" if advice.model_types else " Add --model to weigh only your model's."
        yield (
            f"No tested release does better in every way. {package.name}=={trade.version} fixes "
            f"{len(trade.ends)} of the {found}{brings}.{hint}"
        )
    elif found:
        yield "No tested release does better in every way, so use the workarounds."
    if package.brings_untried:
        yield f"That release brings what could not be tried: {listed(package.brings_untried, 20)}."
    if package.pin and left:
        yield f"Use the workaround for {listed([one.id for one in package.remaining], 20)}."
    if package.ignored:
        yield f"Ignored: {listed(package.ignored, 50)}."
    yield f"Tested releases: {', '.join(package.tested_releases) or 'none'}."


def _totals(advice: Advice) -> str:
    if not any(package.version for package in advice.packages):
        return f"Nothing was judged in {advice.source}."
    found = [finding for package in advice.packages for finding in package.counted]
    untried = [finding for package in advice.packages for finding in package.untried]
    scope = f", for {listed(advice.model_types)}" if advice.model_types else ""
    new = bool(advice.against)
    parts = [_defects(found, new)] if found else ["no new defect"] if new and untried else []
    parts += [_untried(untried)] if untried else []
    count = ", and ".join(parts) or f"no {'new ' * new}{_HARM} is known"
    since = f", against {advice.against}" if advice.against else ""
    untested = [package.name for package in advice.packages if not package.tested]
    caveat = f" Not tested at that version: {listed(untested)}." if untested else ""
    verdict = "NOT JUDGED IN FULL. " if advice.exit_code == 3 else ""
    return f"{verdict}{advice.source}{scope}{since}: {count}.{caveat}"


def _wrap(text: str, indent: int) -> str:
    margin = " " * indent
    return textwrap.fill(
        text,
        _WIDTH,
        initial_indent=margin,
        subsequent_indent=margin + "  ",
        break_long_words=False,
        break_on_hyphens=False,
    )
