"""The regions of TensorRT-LLM's known failures hold their bug, and not its neighbours."""

from pathlib import Path

from portproof.conformance import known
from portproof.conformance.known import findings
from portproof.fixtures import accept_draft_logits, accept_draft_paths

MEDUSA, DRAW = known.read(
    Path(findings.__file__).with_name("tensorrt_llm.toml"), bundled=True
).known


def test_the_medusa_region():
    def covers(targets):
        return MEDUSA.covers(accept_draft_paths.one([5, 6, 7], targets, [[0, 1, 3], [0, 2, -1]]))

    MEDUSA.validate()
    assert covers([6, 1, 0, 1])
    assert not any(map(covers, [[6, 1, 2, 1], [5, 7, 0, 0], [0, 0, 0, 0]]))


def test_the_region_of_a_draw_of_0():
    def covers(p, draw):
        return DRAW.covers(accept_draft_logits.one([0], [[0.5, 0.5]], [p, p], [draw], 0))

    DRAW.validate()
    assert covers([0, 1], 0)
    assert not covers([0, 1], 2**-24) and not covers([0.25, 0.75], 0)
