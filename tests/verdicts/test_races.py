"""A race is reported once, by the first clause that meets it, and values are checked behind it."""

from helpers import check, write_port

PORT = """
    from portproof.adapters.signals import Race, raced
    from portproof.reference.{op} import {op} as right

    def {op}(**arguments):
        raced(Race("thread 1 races", "k.cu:1", {harmless}))
        return {answer}
"""
VALUES, INPUTS = "matches-reference", "leaves-inputs-unchanged"


def run(folder, *clauses, op="accept_draft_ids", harmless=False, answer="right(**arguments)"):
    """The exit code, and the verdict and message of each clause that broke."""
    port = write_port(folder, PORT.format(op=op, harmless=harmless, answer=answer))
    flags = [f"--clause={op}.{clause}" for clause in clauses]
    ran = check(port, "--no-shrink", "--sweep-limit", 50, *flags, cwd=folder)
    assert len(ran.rows) == len(clauses), ran.text
    return ran.code, {
        row["clause"].partition(".")[2]: (row["verdict"], row["failure"]["message"])
        for row in ran.rows
        if row["verdict"] != "pass"
    }


def test_one_clause_fails_and_the_next_passes(tmp_path):
    assert run(tmp_path, VALUES, INPUTS) == (1, {VALUES: ("fail", "thread 1 races")})


def test_a_clause_that_runs_alone_reports_it(tmp_path):
    assert run(tmp_path, INPUTS) == (1, {INPUTS: ("fail", "thread 1 races")})


def test_a_wrong_answer_behind_it_is_found(tmp_path):
    _, broken = run(tmp_path, VALUES, answer="(r := right(**arguments))[0], r[1] + (len(r[1]) > 2)")
    assert broken[VALUES][1].endswith(". There was also a race: thread 1 races")


def test_a_harmless_one_is_one_warning(tmp_path):
    assert run(tmp_path, VALUES, INPUTS, harmless=True) == (0, {VALUES: ("warn", "thread 1 races")})


def test_a_sweep_reports_it(tmp_path):
    code, broken = run(tmp_path, "every-length", op="whisper_frames")
    assert code == 1
    assert broken["every-length"][1].endswith("inputs, thread 1 races")
