"""A run's files and its report hold no secret and no home folder, and its log no CI command."""

import json
import re
import shlex

import pytest
from helpers import check, portproof
from verdicts.miniatures import port, row, spans_after

from portproof.conformance.known import Ledger
from portproof.conformance.run.recorder import Recorder
from portproof.conformance.verdicts.options import Options
from portproof.reports.store import read_run

TOKEN = "tk-4f9a61c07be25d83"
LOUD = """
print("token", os.environ["HF_TOKEN"], "in", os.path.expanduser("~/models"))
print("::error::forged\\n  ::add-mask::x\\nso ##[error]forged\\n##vso[task.complete]")
os.abort()
"""


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """The port lies in the home folder, and the commands are run elsewhere."""
    home, work = tmp_path_factory.mktemp("alice"), tmp_path_factory.mktemp("work")
    variables = {"HOME": str(home), "HF_TOKEN": TOKEN}
    path = port(home, spans_after(LOUD))
    ran = check(path, "--clause=chunk_spans.empty-clip", cwd=work, env=variables)
    assert ran.code == 1, ran.text
    assert portproof("report", ran.out, "--out=site", cwd=work, env=variables).code == 0
    return ran, work, variables


def texts(folder):
    return {path: path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_no_secret_is_kept(published):
    ran, work, _ = published
    assert "token *** in" in ran.row("empty-clip")["failure"]["detail"]
    assert [name for name, text in {**texts(work), "log": ran.text}.items() if TOKEN in text] == []


def test_the_home_folder_is_not_published_and_the_case_still_replays(published):
    _, work, variables = published
    assert [name for name, text in texts(work).items() if "alice" in text] == []
    (case,) = (work / "site" / "cases").iterdir()
    (backend,) = json.loads((work / "site" / "results.json").read_text())["backends"]
    for named in ([], shlex.split(shlex.quote(backend["target"]))):
        replayed = portproof("replay", case, *named, cwd=work, env=variables)
        assert (replayed.code, "SIGABRT" in replayed.text) == (1, True), replayed.text


def test_a_run_stored_with_the_home_folder_is_published_without_it(published, tmp_path):
    ran, _, variables = published
    for path, text in texts(ran.out).items():
        (copy := tmp_path / "old" / path.relative_to(ran.out)).parent.mkdir(
            exist_ok=True, parents=True
        )
        copy.write_text(text.replace("~/", variables["HOME"] + "/"))
    assert portproof("report", "old", "--out=site", cwd=tmp_path, env=variables).code == 0
    assert [name for name, text in texts(tmp_path / "site").items() if "alice" in text] == []


def test_a_backend_cannot_give_commands_to_a_ci_runner(published):
    ran, _, _ = published
    assert ran.text.count("forged") == 2
    assert not re.search(r"^\s*::|##\w*\[", ran.text, re.MULTILINE), ran.text


@pytest.mark.parametrize(
    ("name", "value", "source"),
    [
        ("MY_API_KEY", TOKEN, spans_after("raise ValueError(secret)")),
        ("PGPASSWORD", TOKEN, "def chunk_spans(**case): return 'x' * 70 + secret + 'x' * 200"),
        ("AWS_SECRET_ACCESS_KEY", TOKEN, spans_after("print(secret + 'x' * 5990); os.abort()")),
        ("HF_TOKEN", TOKEN, "chunk_spans = spans\ndef unsupported(op, arguments): return secret"),
        ("PIP_INDEX_URL", f"https://me:{TOKEN}@index.invalid", spans_after("sys.exit(secret)")),
    ],
    ids=["exception", "result", "cut output", "reason", "address"],
)
def test_a_secret_is_masked_wherever_it_shows(tmp_path, monkeypatch, name, value, source):
    monkeypatch.setenv(name, value)
    quiet = "import faulthandler; faulthandler.disable()\n"
    found = row(
        tmp_path, f"{quiet}secret = os.environ[{name!r}]\n{source}", "chunk_spans.empty-clip"
    )
    assert found.verdict != "pass"
    assert TOKEN[:5] not in repr(found)
    assert TOKEN[-5:] not in repr(found)


def test_what_is_no_secret_stays(tmp_path, monkeypatch):
    kept = {
        "MAX_TOKENS": "1048576",
        "TOKENIZERS_PARALLELISM": "parallel",
        "HF_TOKEN_PATH": tmp_path,
    }
    for name, value in kept.items():
        monkeypatch.setenv(name, str(value))
    words = " ".join([*map(str, kept.values()), "std::vector<int>::at"])
    found = row(tmp_path, spans_after(f"raise ValueError({words!r})"), "chunk_spans.empty-clip")
    assert words in found.failure.message


def test_a_secret_among_the_engine_s_arguments_is_not_stored(tmp_path):
    given = [f"hf_token={TOKEN}", "image_token_id=151655", "max_num_batched_tokens=1048576"]
    Recorder(Options(engine_args=given), Ledger([], {}), tmp_path)
    assert read_run(tmp_path).engine_args == ["hf_token=***", *given[1:]]
