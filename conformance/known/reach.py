"""How many everyday image sizes or clip lengths lie in a finding's regions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from portproof.conformance.known.failures import Known
from portproof.conformance.known.regions import mentions
from portproof.fixtures.case import Case
from portproof.reports.format.finding import Finding

_RATE = 16_000
#: Width × height, as cameras and screens are described.
SIZES = (
    # Video and screens.
    *((320, 240), (640, 360), (640, 480), (800, 600), (854, 480), (1024, 768), (1280, 720)),
    *((1280, 800), (1366, 768), (1440, 900), (1600, 900), (1920, 1080), (1920, 1200)),
    *((2560, 1440), (2880, 1800), (3840, 2160)),
    # Squares, and the screens of phones and tablets.
    *((512, 512), (1080, 1080), (720, 1280), (1080, 1920), (1080, 2400), (1170, 2532)),
    *((1290, 2796), (1536, 2048)),
    # Photos, of 2 to 48 megapixels.
    *((1600, 1200), (3264, 2448), (4032, 3024), (3024, 4032), (6000, 4000), (8064, 6048)),
)
#: In seconds. Half are round, as a program cuts them, and half uneven, as a person stops talking.
LENGTHS = (
    *(1, 2, 3, 5, 10, 15, 20, 30, 45, 60, 90, 120, 300, 600, 3600),
    *(0.743, 1.437, 2.816, 4.096, 6.529, 8.317, 11.264, 14.903, 19.712, 24.581, 28.672),
    *(33.148, 52.736, 184.323, 1507.861),
)

Inputs = dict[str, dict[str, Any]]


def with_reach(finding: Finding, known: Sequence[Known]) -> Finding:
    """The finding, with the everyday inputs that reach it if a size or a length is its trigger.

    Each input is put into a known failure's own case, whose other arguments stay as they are.
    Where a known failure says which inputs harm a user, only those count.
    """
    kinds: dict[str, dict[str, bool]] = {}
    own = [entry for entry in known if entry.finding == finding.id]
    harmful = [replace(entry, region=entry.harms) for entry in own if entry.harms]
    for entry in harmful or [entry for entry in own if not _has_options(entry)] or own:
        if entry.region and isinstance(entry.case, Mapping):
            kind, inputs = _everyday(entry.case)
            if inputs and not any(mentions(entry.region, n) for n in next(iter(inputs.values()))):
                return finding  # The region does not say which sizes fail; its symptom does.
            for name, arguments in inputs.items():
                reached = kinds.setdefault(kind, {})
                reached[name] = reached.get(name) or entry.covers(Case({**entry.case, **arguments}))
    if len(kinds) != 1:
        return finding
    ((kind, reached),) = kinds.items()
    names = [name for name, hit in reached.items() if hit]
    return replace(finding, common=kind, common_tried=len(reached), common_reached=names)


def _has_options(entry: Known) -> bool:
    return isinstance(entry.case, Mapping) and "options" in entry.case


def _everyday(case: Mapping[str, Any]) -> tuple[str, Inputs]:
    sizes = "common camera and screen sizes"
    if "height" in case and "width" in case:
        return sizes, {f"{w} × {h}": {"height": h, "width": w} for w, h in SIZES}
    if "sizes" in case:
        return sizes, {f"{w} × {h}": {"sizes": [[h, w]]} for w, h in SIZES}
    clips = {f"{s} s": {"num_samples": round(s * _RATE)} for s in sorted(LENGTHS)}
    return "usual clip lengths", clips if "num_samples" in case else {}
