"""One small change to a source file."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Edit:
    """Puts `text` in place of `source[start:end]`."""

    start: int
    end: int
    text: str

    def apply(self, source: str) -> str:
        return source[: self.start] + self.text + source[self.end :]

    def line(self, source: str) -> int:
        return source.count("\n", 0, self.start) + 1

    def show(self, source: str) -> str:
        """The changed line, as `a «+ → -» b`. Unlike a line number, it outlasts other edits."""
        before = source[: self.start].rpartition("\n")[2]
        after = source[self.end :].partition("\n")[0]
        return " ".join(f"{before}«{source[self.start : self.end]} → {self.text}»{after}".split())
