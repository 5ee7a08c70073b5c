"""One step of beam search, which writes the ids and parents that `gather_tree` later reads."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from portproof.reference.shapes import shaped

Ints = NDArray[np.int32]
Floats = NDArray[np.float32]


@shaped(log_probs="B W V", cum_log_probs="B W", end_ids="B")
def beam_step(
    log_probs: Floats, cum_log_probs: Floats, end_ids: Ints
) -> tuple[Ints, Ints, Floats, Floats]:
    """Extend each request's W beams by one token, and set aside those that end.

    `log_probs` is float32 `[B, W, V]`, `cum_log_probs` float32 `[B, W]` and `end_ids` int32 `[B]`.
    A *candidate* is a beam and a token. Its score is `cum_log_probs[w] + log_probs[w, v]`, rounded
    to float32. Returns `(ids, parents, cum_log_probs, finished)`, each `[B, W]`: two of int32 and
    two of float32.

    1. The best W candidates whose token is not the request's end id go on, best first. `ids` holds
       their tokens, `parents` their beams, from 0 to W − 1, and `cum_log_probs` their exact scores.
       Candidates that tie may come in any order, but none comes twice.
    2. `finished[w]` is the exact score of beam w followed by the end id if that candidate is set
       aside, and −inf if not. It is set aside when it is among the best W of all the request's
       candidates. It is not when 2W tokens of its own beam score higher. Between the two, and on a
       tie, stacks differ and either will do. The reference sets aside only the best W.

    B and W are at least 1, V is at least 2, and end ids lie in `[0, V)`. Log-probs are used as they
    are: they need not add up to 1. Any may be −inf, as for a banned token, or for all beams but one
    at the first step. The others lie in `[−10^6, 0]`. At least W candidates that do not end have a
    finite score.
    """
    requests, width, vocabulary = log_probs.shape
    ids, parents = np.empty((2, requests, width), np.int32)
    scores, finished = np.full((2, requests, width), -np.inf, np.float32)
    for request, end_id in enumerate(end_ids):
        candidates = cum_log_probs[request, :, None] + log_probs[request]
        live = 0
        for rank, index in enumerate(np.argsort(-candidates, axis=None, kind="stable")):
            beam, token = divmod(int(index), vocabulary)
            if token != end_id:
                ids[request, live], parents[request, live] = token, beam
                scores[request, live] = candidates[beam, token]
                live += 1
            elif rank < width:
                finished[request, beam] = candidates[beam, token]
            if live == width:
                break
    return ids, parents, scores, finished
