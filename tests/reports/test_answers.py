"""What a model's rows come to on one release, and at which stage."""

import inspect
from dataclasses import replace

import pytest
from comparison_samples import engine_rows, finding, model_rows, release, server
from report_samples import report, row

from portproof.conformance.discovery import registry
from portproof.conformance.ops._engine import stages
from portproof.reports.format.model import Failure
from portproof.reports.scores import answers, describe, matrix, stacks
from portproof.reports.views import badge

GRADED = [
    finding(grade, ">=1", [], grade=grade) for grade in ("failed-request", "untried", "negligible")
]
FAILS = {"verdict": "fail"}
#: How the checker says where a wrong answer comes from.
TRACED = {
    "The first stage that differs is prompt_ids": "Differs at prompt ids",
    "The first stage that differs is the model": "Differs at the model",
    "It comes from the resize": "Differs at values",
    "It comes from the model, or from": "Differs at or before the model",
}


def because(grade):
    return {"verdict": "known", "findings": [grade]}


def releases(*runs):
    return [one for stack in stacks.build(matrix.build(runs)) for one in stack.releases]


def answer(*runs):
    (only,) = releases(*runs)
    return only.answers["m"]


@pytest.mark.parametrize(
    ("instead", "result", "words"),
    [
        ({}, "pass", "Same answer"),
        ({"ids": FAILS, "model": FAILS}, "fail", "Differs at prompt ids"),
        ({"model": FAILS}, "fail", "Differs at the model"),
        ({"values": None, "model": FAILS}, "fail", "Differs at or before the model"),
        ({"settings": because("failed-request")}, "known", "Differs at engine settings"),
        ({"ids": because("failed-request"), "model": FAILS}, "fail", "Differs at the model"),
        ({"values": {"verdict": "known"}}, "known", "Differs at values"),
        ({"values": because("untried")}, "untried", "Differs at values"),
        ({"values": because("not on file")}, "untried", "Differs at values"),
        ({"values": because("negligible")}, "pass", "Same answer"),
        ({"settings": because("negligible")}, "minor", "Minor difference at engine settings"),
        ({"model": {"verdict": "error"}}, "error", "Could not check the model"),
        ({"model": {"cases": 0}}, "error", "Could not check the model"),
        ({"model": {"declined": 1}}, "partial", "Same answer, as far as tried"),
        ({"model": {"verdict": "unsupported"}}, "inputs", "Answer not compared"),
    ],
)
def test_the_answer_names_the_first_stage_with_the_gravest_mark(instead, result, words):
    made = release("1.0", *engine_rows("m", **instead), findings=GRADED)
    assert (answer(made).result, answer(made).words) == (result, words)
    files = report(made)
    assert words in files["summary.md"]
    assert (badge.GREEN in files["badge.svg"]) == (instead == {} or result == "inputs")


@pytest.mark.parametrize(("said", "words"), TRACED.items())
def test_a_wrong_answer_counts_at_the_stage_that_the_checker_traced_it_to(said, words):
    assert said in inspect.getsource(stages)
    traced = {"verdict": "fail", "failure": Failure("wrong", f"logprobs are off. {said}")}
    made = release("1.0", *engine_rows("m", ids=None, values=None, model=traced))
    assert answer(made).words == words


def test_a_known_failure_is_counted_apart_only_if_it_needs_what_is_off_by_default():
    known = because("failed-request")
    drafts = {**known, "clause": "generate.same-with-speculation"}
    rows = [*engine_rows("a"), *engine_rows("b", settings=known)]
    rows.append(replace(next(row for row in rows if row.op == "generate"), **drafts))
    runs = [release("1.0", *rows, stack=name, findings=GRADED) for name in ("madeup", "other")]
    files = report(*runs)
    assert (
        "1 known to fail only with speculation or beams, 1 known to fail |" in files["summary.md"]
    )
    assert "1 on madeup 1.0 (1 more only with speculation or beams)" in files["index.html"]
    assert "2 known to fail, 2 known to fail only with speculation or beams" in files["badge.svg"]


def test_token_counts_that_no_run_asked_for_say_so():
    lacking = {"skip": "not-applicable", "message": "it has no 'count' facet", "model": "m"}
    count = row("unsupported", "prompt_ids", "counts-the-prompt", **lacking)
    step = answer(release("1.0", count, *engine_rows("m"))).steps["counts"]
    assert (step.mark, describe.compared(step)) == ("unrun", "no run asked for it")


def test_every_stage_has_a_real_clause():
    found = {
        answers.stage_of(row(op=op, clause=clause.id.partition(".")[2]))
        for op in registry.ENGINE_OPS
        for clause in registry.op(op).clauses
    }
    assert found == set(answers.STAGES)
    named = {clause.id for clause in registry.op("generate").clauses}
    assert {f"generate.{clause}" for clause in answers._ALONE} <= named


@pytest.mark.parametrize("part", [{"complete": False}, {"clause_counts": {"generate": 3}}])
def test_a_run_that_left_clauses_out_does_not_give_the_same_answer(part):
    assert answer(replace(release("1.0", *engine_rows("m")), **part)).result == "partial"


def test_runs_of_different_ops_add_up_and_a_failure_on_either_device_counts():
    counts, engine = release("1.0", *model_rows("m")), release("1.0", *engine_rows("m"))
    assert {step.mark for step in answer(counts, engine).steps.values()} == {"pass"}
    on_gpu = release("1.0", *engine_rows("m", "gpu", settings=FAILS), device="cuda")
    assert answer(engine, on_gpu).words == "Differs at engine settings"


def test_two_servers_of_one_release_stand_apart_from_each_other_and_from_its_engine():
    right, wrong = engine_rows("m"), engine_rows("m", model=FAILS)
    found = releases(release("2.0", *right), server("http://a", *wrong), server("http://b", *right))
    assert {one.label: one.answers["m"].result for one in found} == {
        "madeup 2.0": "pass",
        "madeup 2.0 at http://a": "fail",
        "madeup 2.0 at http://b": "pass",
    }
