"""A badge, as an SVG file that needs no service."""

from __future__ import annotations

from collections import Counter
from html import escape

from portproof.reports.format.model import InputsRecord
from portproof.reports.scores import describe, stacks, status
from portproof.reports.scores.answers import TALLIED
from portproof.reports.scores.collect import Runs
from portproof.reports.scores.matrix import Matrix
from portproof.reports.text import listed, plural

GREEN, AMBER, RED, GREY = "#1a7f37", "#9a6700", "#cf222e", "#57606a"


def _failing(matrix: Matrix) -> str:
    failing = {
        (column.setup, cell.model is None, cell.subject)
        for column in matrix.scored
        for cell in column.cells.values()
        if cell.state == "fail" or (cell.state == "known" and column.run.strict)
    }
    kinds = Counter("op" if is_op else "model" for _, is_op, _ in failing)
    counts = [plural(kinds[noun], noun) for noun in ("op", "model") if kinds[noun]]
    return f"{listed(counts)} failing" if counts else ""


def _standing(matrix: Matrix) -> tuple[list[str], bool]:
    """What conforms and what falls short in runs that exit 0, and whether anything falls short."""
    releases = [release for stack in stacks.build(matrix) for release in stack.releases]
    ops = sum((release.ops.counts for release in releases), Counter[str]())
    answers = [answer for release in releases for answer in release.answers.values()]
    models = Counter[str](answer.tallied for answer in answers)
    words = []
    if ops.total() > ops["absent"]:
        passing = ops["pass"] + ops["warn"]
        words.append(f"{plural(passing, 'op')} conform{'s' if passing == 1 else ''}")
    if answers and (models["pass"] or not models["inputs"]):
        words.append(f"same answer for {plural(models['pass'], 'model')}")
    if models["inputs"]:
        words.append(f"{plural(models['inputs'], 'model')} {TALLIED['inputs']}")
    both = ops + models
    short = {
        **{TALLIED[mark]: both[mark] for mark in ("known", "setting", "untried", "minor")},
        TALLIED["warn"]: models["warn"],  # Older runs have a wrong count as a warning.
        **{state: both[state] for state in ("partial", "declined", "unfinished")},
        TALLIED["unrun"]: models["unrun"],
    }
    words += [f"{number:,} {word}" for word, number in short.items() if number]
    return words, any(short.values()) or any(answer.falls_short for answer in answers)


def verdict(runs: Runs, matrix: Matrix) -> tuple[str, str]:
    """A few words for the whole report, and their colour. Green only when nothing falls short."""
    given = [check.run.inputs for check in runs.checks if check.run.inputs]
    inputs = InputsRecord(
        "",
        total=sum(one.total for one in given),
        affected=sum(one.affected for one in given),
        unjudged=sum(one.unjudged for one in given),
    )
    of_inputs = [describe.affected(inputs)] if given else []
    code = status.exit_code(runs)
    if code == 1 or inputs.affected:
        return ", ".join(filter(None, [_failing(matrix), *of_inputs])) or "failing", RED
    if code == 4:
        return "slower", RED
    if code:
        return ("could not check" if status.complete(runs) else "incomplete"), GREY
    if not runs.checks:
        return "timed, not checked", GREY
    words, falls_short = _standing(matrix)
    places = {row.ran_on for check in runs.checks for row in check.run.results} - {None}
    emulated = " (emulated)" if places == {"emulated"} else " (some emulated)"
    text = ", ".join(words + of_inputs) + (emulated if "emulated" in places else "")
    return text, AMBER if falls_short or inputs.unjudged else GREEN


def render(runs: Runs, matrix: Matrix) -> str:
    text, colour = verdict(runs, matrix)
    left, right = 66, 14 + round(6.2 * len(text))
    text = escape(text)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + right}" height="20" role="img" '
        f'aria-label="portproof: {text}"><title>portproof: {text}</title>'
        f'<rect width="{left + right}" height="20" rx="3" fill="{colour}"/>'
        f'<path d="M3 0H{left}V20H3a3 3 0 0 1-3-3V3a3 3 0 0 1 3-3" fill="#24292f"/>'
        '<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">'
        '<text x="7" y="14" textLength="52">portproof</text>'
        f'<text x="{left + 7}" y="14" textLength="{right - 14}">{text}</text></g></svg>\n'
    )
