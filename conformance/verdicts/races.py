"""Races in an entry's kernels. Each is reported by one clause, and stops no check of values."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from portproof.adapters.signals import Race
from portproof.conformance.authoring.compare import Violation


class Raced(Violation):
    """The answer was right, but threads raced for it. Only a harmless race is a mere warning."""

    def __init__(self, race: Race) -> None:
        super().__init__(race.message, kind="raised")
        self.harmless, self.is_must = race.harmless, not race.harmless


@dataclass
class Races:
    """Those of one clause."""

    #: Whether an earlier clause reports the race at this place.
    reported: Callable[[Race], bool] = lambda race: False
    #: The places of those that are this clause's to report.
    sites: set[tuple[str, bool]] = field(default_factory=set)
    #: The wrong answers whose messages name a race.
    mentions: list[Violation] = field(default_factory=list)

    def violation(self, races: Iterable[Race]) -> Raced | None:
        """For the gravest of these that is this clause's to report."""
        own = sorted((r for r in races if not self.reported(r)), key=lambda race: race.harmless)
        self.sites.update((race.site, race.harmless) for race in own)
        return Raced(own[0]) if own else None

    def mention(self, raced: Raced | None, wrong: Violation) -> None:
        """A race may well be why an answer is wrong."""
        if raced and not raced.harmless:
            wrong.message += f". There was also a race: {raced.message}"
            wrong.is_must = True
            self.mentions.append(wrong)

    def shows(self, violation: Violation, race: Race) -> bool:
        """Whether a race needs no further report, if the clause's row has this violation."""
        is_about_races = isinstance(violation, Raced) or violation in self.mentions
        return is_about_races and (race.site, race.harmless) in self.sites
