"""Each clause that all ops have catches its own kind of flaw."""

import pytest
from engine.miniatures import broken, row, rows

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
