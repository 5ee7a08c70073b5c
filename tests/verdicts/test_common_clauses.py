"""Each clause that all ops have catches its own kind of flaw."""

import contextlib
from types import SimpleNamespace

import pytest
from verdicts.miniatures import broken, row, rows

from portproof.conformance.authoring.clause import Skipped
from portproof.conformance.discovery import registry

FLAWS = {
    "leaves-inputs-unchanged": """
        def backtrack_beams(**case):
            ids = beams(**case)
            case["parent_ids"][...] = 0
            return ids
    """,
    "repeats": """
        seen = []
        def backtrack_beams(**case):
            again = any(array is case["step_ids"] for array in seen)
            seen[:] = [case["step_ids"]]
            return beams(**case) + again
    """,
    "nothing-leaks": """
        last = [None, None]
        def backtrack_beams(**case):
            if last[0] is not case["step_ids"]:
                last[:] = case["step_ids"], beams(**case)
            return last[1]
    """,
    "ignores-batch-neighbours": """
        def backtrack_beams(end_ids, **case):
            return beams(end_ids=np.full_like(end_ids, end_ids[0]), **case)
    """,
    "takes-strided-inputs": """
        def backtrack_beams(step_ids, **case):
            packed = np.zeros(step_ids.shape, np.int32).strides
            return beams(np.lib.stride_tricks.as_strided(step_ids, strides=packed), **case)
    """,
    "takes-misaligned-inputs": """
        def backtrack_beams(**case):
            steps, parents = (case[name].ctypes.data % 16 for name in ("step_ids", "parent_ids"))
            return beams(**case) + (steps == 0 and parents != 0)
    """,
}


@pytest.mark.parametrize("clause", FLAWS)
def test_the_flaw_breaks_its_clause(tmp_path, clause):
    found = rows(
        tmp_path, FLAWS[clause], "backtrack_beams", "follows-parents", clause, no_shrink=True
    )
    assert clause in broken(found)
    assert found[clause].failure.kind == "wrong"


def test_refusing_odd_layouts_is_allowed(tmp_path):
    source = """
    def backtrack_beams(**case):
        assert case["step_ids"].flags.c_contiguous
        return beams(**case)
    """
    found = row(tmp_path, source, "backtrack_beams.takes-strided-inputs")
    assert found.verdict == "pass"
    assert "refuses strided inputs" in found.notes


def test_gpu_clauses_never_pass_on_a_cpu(tmp_path):
    found = rows(
        tmp_path, "backtrack_beams = beams", "backtrack_beams", "*stream", "*graph", device="cpu"
    )
    assert [(r.verdict, r.skip) for r in found.values()] == [("unsupported", "needs-gpu")] * 2


def test_a_wrong_answer_is_set_aside_only_when_the_run_reports_it(tmp_path):
    source = "def chunk_spans(**case): return [(0, -1)]"
    assert row(tmp_path, source, "chunk_spans.repeats").verdict == "fail"
    found = rows(tmp_path, source, "chunk_spans", "matches-reference", "repeats")
    assert [r.verdict for r in found.values()] == ["fail", "unsupported"]


def test_a_cache_inside_the_prepared_function_is_found(tmp_path):
    source = """
    def prepare_embed_codes(text_table, audio_tables):
        cache = {}
        def call(codes):
            return cache.setdefault(codes.shape, embed(codes, text_table, audio_tables))
        return call
    """
    found = rows(tmp_path, source, "embed_codes", "repeats", "nothing-leaks", no_shrink=True)
    assert broken(found) == {"nothing-leaks"}


def test_a_leak_between_scalar_calls_is_found(tmp_path):
    source = """
    before = [0]
    def salm_tokens(num_samples, chunk_samples):
        longest = before[0] = max(before[0], num_samples)
        return tokens(longest, chunk_samples)
    """
    assert row(tmp_path, source, "salm_tokens.nothing-leaks").verdict == "fail"


BOXED = """
class Box:
    def __init__(self, data): self.data, self.shape = data, data.shape
to_backend = Box
def from_backend(box): return box.data
"""


@pytest.mark.parametrize(
    "source",
    [
        "def copy_beam_hypotheses(**case): return map(np.ascontiguousarray, case.values())",
        "def copy_beam_hypotheses(**case): return case.values()",
        BOXED + "def copy_beam_hypotheses(**case): return [Box(b.data) for b in case.values()]",
    ],
)
def test_shared_storage_is_seen_in_any_container(tmp_path, source):
    found = row(tmp_path, source, "copy_beam_hypotheses.storage-is-separate", no_shrink=True)
    assert found.verdict == "fail"


def test_odd_layouts_reach_a_ports_hook(tmp_path):
    source = BOXED + (
        "def backtrack_beams(**case):\n"
        "    packed = case['step_ids'].data.flags.c_contiguous\n"
        "    return beams(**{name: box.data for name, box in case.items()}) + (not packed)"
    )
    assert row(tmp_path, source, "backtrack_beams.takes-strided-inputs").verdict == "fail"


def test_a_graph_is_replayed_on_new_contents_with_the_same_weights():
    """A mock in place of the backend: this shows which cases are sent, and is no GPU result."""
    op, sent = registry.op("embed_codes"), []

    def in_turn(steps, mode="plain"):
        sent.extend([steps] if mode == "graph" else [])
        return [op.reference(**step) for step in steps]

    call = SimpleNamespace(in_turn=in_turn, weights=["text_table", "audio_tables"], memo={})
    clause = registry.clause("embed_codes.replays-in-a-graph")
    for case in clause.cases.each("quick"):
        with contextlib.suppress(Skipped):
            clause.check(call, case)
    assert sent
    for first, second in sent:
        assert (first["codes"] != second["codes"]).any()
        assert first["text_table"] is second["text_table"]
