"""Dense sweeps: what they count, and whom they blame."""

import pytest
from verdicts.miniatures import row

from portproof.conformance.discovery import registry

CLAUSE = next(clause.id for clause in registry.op("salm_tokens").clauses if clause.sweeps)
RARE = "chunk_samples is None and num_samples in (7001, 9001)"
MANY = """
salm_tokens = tokens
def salm_tokens_many(num_samples, chunk_samples):
    pairs = zip(*(array.tolist() for array in np.broadcast_arrays(num_samples, chunk_samples)))
    return np.array([one(*pair) for pair in pairs])
"""


def flawed(statement, name="salm_tokens"):
    return (
        f"def {name}(num_samples, chunk_samples):\n"
        f"    if {RARE}: {statement}\n"
        "    return tokens(num_samples, chunk_samples)\n"
    )


@pytest.mark.parametrize("statement", ["return 0", "return 6.0", "raise KeyError"])
@pytest.mark.parametrize("many", [False, True])
def test_two_inputs_among_thousands_are_found(tmp_path, statement, many):
    source = flawed(statement, "one") + MANY if many else flawed(statement)
    found = row(tmp_path, source, CLAUSE)
    assert found.verdict == "fail"
    if not many or statement != "return 6.0":  # One float makes the whole array floats.
        assert found.failure.arguments == {"num_samples": 7001, "chunk_samples": None}
    if not many or statement == "return 0":
        assert (found.sweep.failed, found.sweep.points) == (2, [[7001], [9001]])
        assert not found.sweep.sampled


@pytest.mark.parametrize(
    ("statement", "kind"), [("os.abort()", "crashed"), ("time.sleep(600)", "hung")]
)
def test_a_lost_worker_blames_the_input_under_way(tmp_path, statement, kind):
    found = row(tmp_path, flawed(statement), CLAUSE, timeout=3)
    assert (found.failure.kind, found.failure.arguments["num_samples"]) == (kind, 7001)
    assert found.sweep.sampled


def test_the_timeout_is_for_one_call_of_a_batch(tmp_path):
    source = "def salm_tokens(**case): return time.sleep(0.1) or tokens(**case)"
    source += "\ndef unsupported(op, arguments): return arguments['chunk_samples'] is not None"
    found = row(tmp_path, source, CLAUSE, timeout=1.5, sweep_limit=320)
    assert (found.verdict, found.cases * 0.1 > 3) == ("pass", True)


def test_a_sample_is_recorded_as_one(tmp_path):
    found = row(tmp_path, "salm_tokens = tokens\nSWEEP_LIMIT = 100", CLAUSE)
    assert (found.verdict, found.cases, found.sweep.sampled) == ("pass", 100, True)


def test_too_few_answers_fail(tmp_path):
    source = "salm_tokens = tokens\ndef salm_tokens_many(**case): return []"
    assert "0 answers" in row(tmp_path, source, CLAUSE).failure.message


def test_unsupported_is_asked_about_one_input_at_a_time(tmp_path):
    hook = "def unsupported(op, case):\n    if case['num_samples'] >= 2**24: return 'long'"
    found = row(tmp_path, "one = tokens" + MANY + hook, CLAUSE, sweep_limit=500)
    assert (found.verdict, found.message) == ("pass", "long")
