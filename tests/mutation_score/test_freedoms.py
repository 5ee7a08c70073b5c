"""Correct ports are never rejected. `python -m mutation.freedoms` does the same under 50 seeds."""

import pytest
from helpers import ROOT, write_port

from mutation.freedoms.seeds import OPTIONS, PORT, rows
from portproof.conformance.discovery import registry


@pytest.fixture(scope="module")
def session():
    with pytest.MonkeyPatch.context() as patch, OPTIONS.session(PORT) as session:
        patch.chdir(ROOT)
        yield session


@pytest.mark.parametrize("op", registry.names())
def test_no_correct_port_is_rejected(session, op):
    found = [row for seed in (0, 1) for row in rows(session, op, seed)]
    assert [row for row in found if row.verdict in ("fail", "warn", "error")] == []
    own = [c for c in registry.op(op).clauses if not c.facet and not c.needs_gpu]
    assert {row.clause for row in found if row.verdict == "pass"} >= {clause.id for clause in own}


def test_later_seeds_try_other_cases_on_every_entry(tmp_path):
    source = """
        def whisper_frames__one(num_samples):
            return min(num_samples, 480_000) // 160

        def whisper_frames__two(num_samples):
            return -1 if num_samples > 10_000 else whisper_frames__one(num_samples)
    """
    with OPTIONS.session(str(write_port(tmp_path, source))) as session:
        found = [row for seed in range(1, 5) for row in rows(session, "whisper_frames", seed)]
    main = [row for row in found if row.clause.endswith("matches-reference")]
    assert [(row.entry, row.verdict) for row in main] == [("one", "pass"), ("two", "fail")] * 4
    assert len({row.failure.arguments["num_samples"] for row in main[1::2]}) > 1
