"""Faults in `embed_codes`."""

import numpy as np

from mutation.faults._kinds import (
    Array,
    Fault,
    as_dense,
    deriving,
    flushed,
    given,
    giving,
    memoised_without,
    only,
    overwriting,
    stale,
    truncated,
    variants,
    via,
    whole_vectors,
)
from portproof.reference.embed_codes import embed_codes as right
from portproof.reference.embed_codes import terms


def _embed(flaw: str, codes: Array, text_table: Array, audio_tables: Array) -> Array:
    rows = terms(codes, text_table, audio_tables).astype(np.float32)
    absent = (codes == -1).transpose(1, 0, 2)
    if flaw == "masks-by-multiplying":
        rows = terms(codes.clip(0), text_table, audio_tables).astype(np.float32)
        with np.errstate(invalid="ignore"):
            rows *= ~absent[..., None]
    if flaw == "int16-index-into-the-stacked-tables":
        count, size, width = audio_tables.shape
        index = via(np.int16)(codes[:, 1:] + size * np.arange(count)[:, None]).transpose(1, 0, 2)
        rows[1:] = audio_tables.reshape(-1, width)[index]
        rows[absent] = 0
    if flaw == "stops-at-the-first-absent-codebook":
        rows[1:][np.logical_or.accumulate(absent[1:])] = 0
    if flaw == "one-warp-of-streams":
        rows = rows[:32]
    if flaw == "tf32-rows":
        rows = (rows.view(np.uint32) & 0xFFFFE000).view(np.float32)
    if flaw == "float16-for-bfloat16" and text_table.itemsize == 2:
        rows = via(np.float16)(rows)
    total: Array = rows.sum(axis=0)
    if flaw == "truncates-to-bfloat16":
        return truncated(total, text_table.dtype)
    return total.astype(text_table.dtype)


FAULTS: dict[str, Fault] = {
    **variants(
        _embed,
        """masks-by-multiplying int16-index-into-the-stacked-tables one-warp-of-streams tf32-rows
        stops-at-the-first-absent-codebook float16-for-bfloat16 truncates-to-bfloat16""",
    ),
    "uint16-ids": given(right, codes=lambda ids: np.where(ids > 0, ids % 2**16, ids)),
    "last-audio-row-is-padding": given(right, audio_tables=lambda t: only(t.shape[1] - 1, 1)(t)),
    "any-negative-id-is-absent": given(right, codes=lambda ids: ids.clip(-1)),
    "extra-rows-of-codes-ignored": deriving(
        right, codes=lambda c: c.codes[:, : 1 + len(c.audio_tables)]
    ),
    "flushes-subnormals": giving(right, flushed),
    "ragged-width": giving(right, whole_vectors(8)),
    "width-of-4096-at-most": giving(right, only(4096, 2)),
    "one-block-of-frames": giving(right, only(1024, 1)),
    "ignores-strides": given(right, text_table=as_dense),
    "stale-audio-tables": stale(right, "audio_tables"),
    "clamps-ids-in-place": overwriting(right, "codes", lambda c, _: c.codes.clip(0)),
    "memo-ignores-the-text-table": memoised_without(right, "text_table"),
    "memo-ignores-the-codes": memoised_without(right, "codes"),
    "prefill-of-4096-at-most": giving(right, only(4096, 1)),
    "width-of-8192-at-most": giving(right, only(8192, 2)),
    "cleans-nan-in-place": overwriting(
        right, "text_table", lambda c, _: np.where(c.text_table == c.text_table, c.text_table, 0)
    ),
    "checks-the-last-request-only": given(
        right, codes=lambda ids: np.concatenate([ids[:-1].clip(-1), ids[-1:]])
    ),
}
