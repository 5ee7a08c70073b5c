"""The clauses of `whisper_frames`."""

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call
from portproof.conformance.authoring.compare import same
from portproof.conformance.ops._token_counts import audio_op
from portproof.fixtures.case import Case
from portproof.fixtures.whisper_frames import LENGTHS, WORKLOADS
from portproof.reference.whisper_frames import ENCODER_ROWS

op = audio_op(LENGTHS, workloads=WORKLOADS)


@op.must("encoder-yields-1500-rows", facet="rows", read=results.count)
def encoder_yields_1500_rows(call: Call, case: Case) -> None:
    """The encoder yields 1,500 rows, however long the clip."""
    same(ENCODER_ROWS, call(**case))
