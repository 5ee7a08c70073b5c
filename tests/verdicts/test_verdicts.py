"""What a port does, and the verdict that it gets."""

import pytest
from verdicts.miniatures import OFF_BY_ONE, SPANS, broken, row, rows, spans_after

BAD_SIZES = "chunk_spans.refuses-bad-sizes"


def test_a_right_port_passes_every_clause_with_cases(tmp_path):
    found = rows(tmp_path, SPANS)
    assert {(r.verdict, r.ran_on, r.cases > 0) for r in found.values()} == {("pass", "cpu", True)}


def test_a_wrong_port_gets_its_smallest_input_and_no_blame_for_other_clauses(tmp_path):
    found = rows(tmp_path, OFF_BY_ONE)
    failure = found["matches-reference"].failure
    assert failure.arguments == {"num_samples": 2, "chunk_samples": 1, "min_tail_samples": 1}
    assert (failure.at, failure.expected, failure.actual) == ("result[0][1]", "1", "2")
    assert (failure.expected_value, failure.actual_value) == ([[0, 1], [1, 2]], [[0, 2]])
    assert not broken(found) & {"tiles-the-clip", "repeats", "nothing-leaks"}


def test_a_drawn_failure_is_shrunk(tmp_path):
    source = spans_after("if case['chunk_samples'] > 9 and case['chunk_samples'] % 100: return []")
    arguments = row(tmp_path, source).failure.arguments
    assert arguments == {"num_samples": 0, "chunk_samples": 10, "min_tail_samples": 0}


@pytest.mark.parametrize(
    "answer",
    [
        "None",
        "'spans'",
        "object()",
        "[]",
        "[[0]]",
        "{'$portproof': 'array'}",
        "[(float(b), float(e)) for b, e in spans(**case)]",
        "np.array(spans(**case), np.float64)",
        "set(spans(**case))",
        "10**5000",
        "(x := [], x.append(x))[0]",
        "np.array(['a'])",
        "(1 / 0 for _ in 'a')",
    ],
)
def test_nonsense_fails(tmp_path, answer):
    found = row(tmp_path, spans_after(f"return {answer}"), "chunk_spans.tiles-the-clip")
    assert found.verdict == "fail", found.message


@pytest.mark.parametrize(
    "answer",
    [
        "iter(spans(**case))",
        "np.array(spans(**case), np.uint64)",
        "[np.array(span) for span in spans(**case)]",
        "tuple((np.int64(b), np.array(e)) for b, e in spans(**case))",
        "np.array(spans(**case), object)",
        "np.array(spans(**case), '>i8')",
        "lambda: spans(**case)",
    ],
)
def test_any_container_does(tmp_path, answer):
    found = row(tmp_path, spans_after(f"return {answer}"), "chunk_spans.short-tail-folds")
    assert found.verdict == "pass", found.failure


def test_an_exception_on_valid_input_fails_with_the_ports_own_traceback(tmp_path):
    failure = row(tmp_path, spans_after("raise NotImplementedError('soon')")).failure
    assert (failure.kind, failure.message) == ("raised", "NotImplementedError: soon")
    assert "port.py" in failure.detail
    assert "adapters" not in failure.detail


@pytest.mark.parametrize(
    ("statements", "words"),
    [
        ("raise ValueError", "on the valid input next to the bad one"),
        ("if case['num_samples'] < 0: return [(0, 0)]", "answered, not refused"),
        ("if case['num_samples'] < 0: return None", "answered, not refused"),
        ("if case['num_samples'] < 0: sys.exit(0)", "sys.exit(0)"),
        ("if case['num_samples'] < 0: os.abort()", "SIGABRT"),
    ],
)
def test_what_is_not_a_refusal(tmp_path, statements, words):
    found = row(tmp_path, spans_after(statements), BAD_SIZES)
    assert found.verdict == ("fail" if "valid input" in words else "warn")
    assert words in found.failure.message


def test_declined_cases_are_counted_and_never_pass(tmp_path):
    some = "def unsupported(op, arguments): return arguments['num_samples'] > 9 and 'long'\n"
    found = rows(tmp_path, SPANS + some)
    assert (found["every-length"].verdict, found["every-length"].message) == ("pass", "long")
    assert found["every-length"].cases + found["every-length"].declined == (
        found["every-length"].sweep.size
    )
    long = found["exact-on-long-clips"]
    assert (long.verdict, long.skip, long.cases, long.ran_on) == (
        "unsupported",
        "declined",
        0,
        None,
    )


def test_a_broken_unsupported_is_an_error(tmp_path):
    found = row(tmp_path, SPANS + "def unsupported(op, arguments): return 1 / 0")
    assert found.verdict == "error"
    assert "ZeroDivisionError" in found.message


def test_a_fault_is_never_a_refusal_and_a_fatal_one_costs_the_worker(tmp_path):
    source = """
    from portproof.adapters.signals import Fault
    spoilt = False
    def chunk_spans(**case):
        global spoilt
        if spoilt or case["num_samples"] < 0:
            spoilt = True
            raise Fault("illegal address", fatal=True)
        return spans(**case)
    """
    found = rows(tmp_path, source, "chunk_spans", "refuses-bad-sizes", "repeats")
    assert found["refuses-bad-sizes"].failure.kind == "crashed"
    assert found["repeats"].verdict == "pass"


def test_where_it_ran_is_what_the_launcher_saw(tmp_path):
    source = "from portproof.adapters.signals import ran_on\n" + spans_after("ran_on('emulated')")
    assert row(tmp_path, source, "chunk_spans.every-length").ran_on == "emulated"


def test_tagged_cases_can_be_left_out(tmp_path):
    source = spans_after("if case['num_samples'] == 9476 * 3200 + 1: return []")
    clause = "chunk_spans.exact-on-long-clips"
    assert row(tmp_path, source, clause).failure.tag == "transformers#48864"
    assert row(tmp_path, source, clause, no_tagged=True).verdict == "pass"


def test_a_floating_result_of_another_dtype_fails(tmp_path):
    source = "def embed_codes(**case): return embed(**case).astype(np.float64)"
    found = row(tmp_path, source, "embed_codes.last-row-is-valid", no_shrink=True)
    assert (found.failure.actual, found.verdict) == ("'float64'", "fail")


def test_hooks_convert_in_and_out(tmp_path):
    source = """
    class Foreign:
        def __init__(self, data): self.data, self.shape, self.ready = data, data.shape, False
    made = []
    to_backend = Foreign
    def from_backend(array): return array.data if array.ready or array not in made else None
    def synchronize():
        for array in made: array.ready = True
    def backtrack_beams(**case):
        made[:] = [Foreign(beams(**{name: array.data for name, array in case.items()}))]
        return made[0]
    """
    found = rows(tmp_path, source, "backtrack_beams", "follows-parents", "leaves-*", "nothing-*")
    assert {r.verdict for r in found.values()} == {"pass"}


def test_unsupported_need_not_be_ready_for_bad_input(tmp_path):
    source = "embed_codes = embed\ndef unsupported(op, case): return case['codes'].shape[2] > 4096"
    assert row(tmp_path, source, "embed_codes.refuses-wrong-shape").verdict == "pass"
