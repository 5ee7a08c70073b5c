"""The command line, with a wrong answer planted on the case of each bundled known failure.

The real backend still answers. Its answer is then changed a little, and an exception becomes
another one. Run it as `python planting.py check ...`.
"""

from dataclasses import replace

import numpy as np

from portproof.adapters.process.host.session import Session
from portproof.adapters.process.protocol.messages import Answer, Trouble
from portproof.conformance.cli import main
from portproof.conformance.known.catalogue import bundled
from portproof.conformance.known.symptoms import fingerprint


def spoilt(value):
    """The value with its last number changed, or with one added if it has none."""
    if isinstance(value, np.ndarray) and value.size:
        changed = value.copy()
        last = changed.flat[-1]
        changed.flat[-1] = not last if value.dtype == bool else 7 if last == 0 else -7 * last
        return changed
    if isinstance(value, dict) and value:
        return {**value, (key := list(value)[-1]): spoilt(value[key])}
    if isinstance(value, (list, tuple)) and value:
        items = [*value[:-1], spoilt(value[-1])]
        return value._make(items) if hasattr(value, "_make") else type(value)(items)
    if isinstance(value, str):
        return f"{value}?"
    return value + 7 if isinstance(value, (int, float, np.number)) else [(7, 7)]


def plant():
    cases = {
        (known.op, fingerprint(dict(known.example))) for known in bundled()[1] if known.example
    }
    in_turn = Session.in_turn

    def planted(self, key, steps, *arguments, **options):
        outcomes = list(in_turn(self, key, steps, *arguments, **options))
        for at, (step, outcome) in enumerate(zip(steps, outcomes, strict=False)):
            # A maximum is asked for without the input that is held against it.
            if (key.op, fingerprint(dict(step))) not in cases and "maximum" not in key.facet:
                continue
            if isinstance(outcome, Answer) and key.facet == "passes":  # Its masks come first.
                masks, kept = outcome.value
                outcomes[at] = replace(outcome, value=(spoilt(masks), kept))
            elif isinstance(outcome, Answer):
                outcomes[at] = replace(outcome, value=spoilt(outcome.value))
            elif isinstance(outcome, Trouble):
                outcome.message = "NotImplementedError: planted"
        return outcomes

    Session.in_turn = planted


if __name__ == "__main__":
    plant()
    main()
