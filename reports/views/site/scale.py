"""From numbers to places along an axis."""

from __future__ import annotations

import math
from dataclasses import dataclass

#: Every figure is drawn this wide, which a phone shows at about its real size.
WIDTH = 400
#: Places along an axis, and their labels.
Ticks = list[tuple[float, str]]


@dataclass(frozen=True)
class Scale:
    """Takes `low` to `start` and `high` to `stop`."""

    low: float
    high: float
    start: float
    stop: float
    log: bool = False

    def __call__(self, value: float) -> float:
        low, high, at = self.low, self.high, min(max(value, self.low), self.high)
        if self.log:
            low, high, at = math.log(low), math.log(high), math.log(at)
        share = (at - low) / (high - low) if high > low else 0.5
        return round(self.start + share * (self.stop - self.start), 1)

    def ticks(self, most: int = 5) -> list[float]:
        """A few round values in range."""
        if self.high <= self.low:
            return [self.low]
        if self.log and self.high / self.low >= 10:
            powers = range(math.floor(math.log10(self.low)), math.floor(math.log10(self.high)) + 1)
            steps = (1, 3) if self.high / self.low < 200 else (1,)
            found = [s * 10.0**p for p in powers for s in steps]
            found = [value for value in found if self.low <= value <= self.high]
            return found[:: math.ceil(len(found) / most)]
        rough = (self.high - self.low) / (most - 1)
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(unit * s for s in (1, 2, 5, 10) if unit * s >= rough * 0.8)
        first = math.ceil(self.low / step)
        return [n * step for n in range(first, first + most + 2) if n * step <= self.high]

    def labelled(self, whole: bool = True) -> Ticks:
        """The ticks, on an axis of whole numbers or else of seconds."""
        values = [value for value in self.ticks() if value == int(value) or not whole]
        labels = [short(value) if whole else f"{value:.6g}" for value in values]
        if len(set(labels)) < len(labels):  # a narrow range, far from zero
            values = values[::2]
            labels = [f"{value:,.{0 if whole else 3}f}" for value in values]
        return [(self(value), label) for value, label in zip(values, labels, strict=True)]


def short(value: float) -> str:
    """A tick's label, such as "4,096" or "1.5M"."""
    if abs(value) < 100_000:
        return f"{value:,.0f}"
    size, suffix = next(u for u in ((1e9, "G"), (1e6, "M"), (1e3, "k")) if abs(value) >= u[0])
    return f"{value / size:.3g}{suffix}"
