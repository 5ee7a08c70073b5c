"""A badge, as an SVG file that needs no service."""

from __future__ import annotations

from collections import Counter
from html import escape

from portproof.reports import status
from portproof.reports.collect import Runs
from portproof.reports.matrix import Matrix
from portproof.reports.text import plural

GREEN, AMBER, RED, GREY = "#1a7f37", "#9a6700", "#cf222e", "#57606a"


def verdict(runs: Runs, matrix: Matrix) -> tuple[str, str]:
    """A few words for the whole report, and their colour. Green only when nothing falls short."""
    counts = Counter(cell.state for column in matrix.columns for cell in column.cells.values())
    code = status.exit_code(runs)
    if code == 1:
        failing = counts["fail"] + sum(c.counts["known"] for c in matrix.columns if c.run.strict)
        return (f"{plural(failing, 'op')} failing" if failing else "failing"), RED
    if code == 4:
        return "slower", RED
    if code:
        return ("could not check" if status.complete(runs) else "incomplete"), GREY
    if not runs.checks:
        return "timed, not checked", GREY
    passing = counts["pass"] + counts["warn"]
    words = [f"{plural(passing, 'op')} conform{'s' if passing == 1 else ''}"]
    short = {
        "known to fail": counts["known"],
        "partial": counts["partial"],
        "declined": counts["declined"],
        "unfinished": counts["unfinished"],
    }
    words += [f"{number:,} {word}" for word, number in short.items() if number]
    places = {row.ran_on for check in runs.checks for row in check.run.results} - {None}
    emulated = " (emulated)" if places == {"emulated"} else " (some emulated)"
    text = ", ".join(words) + (emulated if "emulated" in places else "")
    return text, AMBER if any(short.values()) else GREEN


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
