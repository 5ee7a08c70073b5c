"""TensorRT-LLM's gatherTree: ranking the live beams together with those that finished early."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from portproof.reference.shapes import shaped

Ints = NDArray[np.int32]
Floats = NDArray[np.float32]
#: One request's part of each argument, by name.
Request = dict[str, Any]


class Beam(NamedTuple):
    """A candidate: its ids, prompt included, and the log-probs of its generated tokens."""

    score: float
    ids: Ints
    cum_log_prob: float
    log_probs: Floats


@shaped(
    step_ids="B W L",
    parent_ids="B W L",
    step_log_probs="B W L",
    lengths="B W",
    cum_log_probs="B W",
    prompt_lengths="B",
    end_ids="B",
    length_penalties="B",
    done="B",
    finished_ids="B 2W L",
    finished_log_probs="B 2W L",
    finished_lengths="B 2W",
    finished_cum_log_probs="B 2W",
    finished_scores="B 2W",
    finished_counts="B",
)
def gather_tree(
    step_ids: Ints,
    parent_ids: Ints,
    step_log_probs: Floats,
    lengths: Ints,
    cum_log_probs: Floats,
    prompt_lengths: Ints,
    end_ids: Ints,
    length_penalties: Floats,
    done: NDArray[np.bool_],
    finished_ids: Ints,
    finished_log_probs: Floats,
    finished_lengths: Ints,
    finished_cum_log_probs: Floats,
    finished_scores: Floats,
    finished_counts: Ints,
) -> tuple[Ints, Ints, Floats, Floats]:
    """Pick the best W of each request's live and finished beams.

    Returns `(ids, lengths, cum_log_probs, log_probs)`.

    | shape | int32 | float32 |
    |---|---|---|
    | `[B, W, L]` | `step_ids`, `parent_ids`; result ids | `step_log_probs`; result log-probs |
    | `[B, W]` | `lengths`; result lengths | `cum_log_probs`; result cumulative log-probs |
    | `[B, 2W, L]` | `finished_ids` | `finished_log_probs` |
    | `[B, 2W]` | `finished_lengths` | `finished_cum_log_probs`, `finished_scores` |
    | `[B]` | `prompt_lengths`, `end_ids`, `finished_counts` | `length_penalties` |

    `done` is bool `[B]`. Input rows are indexed by absolute position, and every length includes
    the prompt. Log-probs need not add up to the cumulative figure. For each request:

    1. The pool starts with the first `finished_counts` finished beams. Their stored scores are
       used as they are.
    2. Unless `done`, each live beam joins it. Beam w starts in slot w at its own step
       `length − 1`, and the parent stored at step t names the slot at step t − 1. Ids and
       log-probs alike are backtracked down to the prompt. There is no scan for end ids. Its score
       is `cum_log_prob / (length − prompt_length) ** length_penalty`; a penalty may be zero or
       negative.
    3. The best W come out, best first. Ids are the prompt, the beam, then the end id up to L.
       Log-probs cover the generated tokens only and start at position 0; the rest of that row is
       unspecified. Log-probs are copied, so they are exact.

    Beams whose scores tie, or lie within 8 float32 ulps, may come in any order, but none comes
    twice.

    Valid input, for a done request too: every live row and counted finished row starts with the
    same prompt; `prompt_length < length ≤ L`; parents lie in `[0, W)`; `finished_counts ≤ W`, and
    `= W` when done; scores are finite; `|length_penalty| ≤ 4`. Pool slots past the count, and steps
    past a beam's reach, may hold anything. A length out of range, or a parent out of range on a
    beam's path, should be refused.
    """
    ranked = pools(**locals())
    ids, log_probs = np.empty_like(step_ids), np.zeros_like(step_log_probs)
    best_lengths, best_cum_log_probs = np.empty_like(lengths), np.empty_like(cum_log_probs)
    for request, pool in enumerate(ranked):
        for rank, beam in enumerate(pool[: step_ids.shape[1]]):
            ids[request, rank] = end_ids[request]
            ids[request, rank, : len(beam.ids)] = beam.ids
            best_lengths[request, rank] = len(beam.ids)
            best_cum_log_probs[request, rank] = beam.cum_log_prob
            log_probs[request, rank, : len(beam.log_probs)] = beam.log_probs
    return ids, best_lengths, best_cum_log_probs, log_probs


def pools(**batch: NDArray[Any]) -> list[list[Beam]]:
    """Every candidate of each request, best first. Takes the arguments of `gather_tree`."""
    ranked = []
    for index in range(len(batch["done"])):
        request = {name: array[index] for name, array in batch.items()}
        _check_lengths(request)
        finished, live = _finished_beams(request), _live_beams(request)
        pool = finished if request["done"] else finished + live
        ranked.append(sorted(pool, key=lambda beam: -beam.score))
    return ranked


def _check_lengths(request: Request) -> None:
    prompt, max_length = request["prompt_lengths"], request["step_ids"].shape[1]
    for length in (*request["lengths"], *request["finished_lengths"][: request["finished_counts"]]):
        if not prompt < length <= max_length:
            raise ValueError(f"a length of {length} lies outside ({prompt}, {max_length}]")


def _finished_beams(request: Request) -> list[Beam]:
    return [
        Beam(
            float(request["finished_scores"][slot]),
            request["finished_ids"][slot, :length],
            float(request["finished_cum_log_probs"][slot]),
            request["finished_log_probs"][slot, request["prompt_lengths"] : length],
        )
        for slot, length in enumerate(request["finished_lengths"][: request["finished_counts"]])
    ]


def _live_beams(request: Request) -> list[Beam]:
    prompt, parents = int(request["prompt_lengths"]), request["parent_ids"].tolist()
    beams = []
    for beam, length in enumerate(request["lengths"].tolist()):
        slots, slot = [beam] * length, beam
        for step in reversed(range(prompt, length)):
            slots[step], slot = slot, parents[slot][step]
            if not 0 <= slot < len(parents):
                raise ValueError(f"a parent of {slot} lies outside [0, {len(parents)})")
        path = np.array(slots), np.arange(length)
        cum_log_prob = float(request["cum_log_probs"][beam])
        score = cum_log_prob / (length - prompt) ** float(request["length_penalties"])
        log_probs = request["step_log_probs"][path][prompt:]
        beams.append(Beam(score, request["step_ids"][path], cum_log_prob, log_probs))
    return beams
