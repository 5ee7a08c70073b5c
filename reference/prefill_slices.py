"""The encoders' rows that one chunk of a chunked prefill takes."""

from __future__ import annotations

from collections.abc import Sequence


def prefill_slices(
    items: Sequence[Sequence[Sequence[int]]], start: int, length: int
) -> list[tuple[int, int, int]]:
    """Which rows of which items belong to the `length` tokens of a prompt from `start` on.

    `items` has a list for each image, video or audio clip, of the half-open `[begin, end]` runs of
    its placeholders in the prompt. An item's encoder yields one row for each placeholder, numbered
    from 0 through all of its runs. The text between two runs, such as a row break or a timestamp,
    takes no row.

    Returns `(item, first_row, end_row)`, with half-open rows, for each item that has a placeholder
    in the chunk, in the order of the items. A slice without rows may be listed too, and is ignored.
    So over the chunks of a prompt each row comes once, and in order.

    For example, `[[[1, 3], [4, 7]]]` is one item of five rows. The chunk of 4 tokens from 2 holds
    the placeholders 2, 4 and 5, so the answer is `[(0, 1, 4)]`.

    The tokens before `start` were in earlier chunks or in the prefix cache, so a chunk may begin
    anywhere, even inside an item that this request has not met. `start ≥ 0` and `length ≥ 1`. There
    may be no items. An item has one or more runs, none empty, with text between them. Items come in
    the prompt's order, and one may begin where the last one ends, but no earlier.
    """
    slices = []
    for item, runs in enumerate(items):
        first_row, end_row = _rows_before(runs, start), _rows_before(runs, start + length)
        if first_row < end_row:
            slices.append((item, first_row, end_row))
    return slices


def _rows_before(runs: Sequence[Sequence[int]], token: int) -> int:
    return sum(min(end, token) - begin for begin, end in runs if begin < token)
