"""`portproof bisect` over mock releases, and `check --git-bisect` under a real `git bisect run`."""

import os
import subprocess
import sys
import zipfile

import pytest
from helpers import PORTPROOF, portproof, run, write_port

from portproof.adapters.signals import CannotCheck
from portproof.conformance.run.bisection import Search
from portproof.reports.format.model import Hardware, Row, Run

VERDICTS = {"p": "pass", "f": "fail", "k": "known", "w": "warn", "e": "error", "-": "unsupported"}


def search(line, how):
    """Each word is a release and each letter a clause's verdict. "!" cannot be installed."""
    releases, order = line.split(), []

    def check(place):
        order.append(place)
        if releases[place] == "!":
            raise CannotCheck("no wheel")
        rows = [
            Row("b", "op", "default", f"op.{n}", VERDICTS[letter], cases=letter in "pfkw")
            for n, letter in enumerate(releases[place])
        ]
        return Run("", True, 0, "quick", "", Hardware("", 1, 1, ""), {}, results=rows)

    found = getattr(Search(check, lambda step: None), how)(range(len(releases)))
    return found and (found.place, [seen.place for seen, _ in found.changes]), order


@pytest.mark.parametrize("how", ["walk", "halve"])
@pytest.mark.parametrize(
    ("line", "found"),
    [
        ("p p p f f", (3, [2])),
        ("k f w p", (3, [2])),
        ("p k", (1, [0])),
        ("pp pp pf ff", (2, [1])),
        ("p ! e - f f", (4, [0])),
        ("! e p p f !", (4, [3])),
        ("pp pe p- pf", (3, [0])),
        ("pp ef ff", (1, [0])),
        ("p- pf pf", None),
        ("p p ! p", None),
    ],
)
def test_it_finds_the_first_difference_and_the_last_verdict_before_it(line, found, how):
    assert search(line, how)[0] == found


def test_a_walk_sees_a_change_that_is_undone_and_stops_there():
    assert search("p f p p", "walk") == ((1, [0]), [0, 1])
    assert search("p- pp pf", "walk")[0] == (2, [1])


@pytest.mark.parametrize("first", [1, 17, 63])
def test_halving_checks_few_releases(first):
    found, order = search("p " * first + "f " * (64 - first), "halve")
    assert found == (first, [first - 1]) and len(order) <= 8


RIGHT, WRONG = "max(1, -(-n // hop))", "max(1, n // hop + 1)"
#: Release 1.9 comes before 1.10, and a release candidate is passed over.
RELEASES = {"1.8": RIGHT, "1.9": RIGHT, "1.10rc1": WRONG, "1.10": "(", "1.11": WRONG, "2.0": RIGHT}
OP = """
    from portproof import Cases, Op, case, results

    def hops(n, hop):
        "How many hops hold the clip."
        return max(1, -(-n // hop))

    op = Op(hops, group="Mine", cases=Cases(lambda _: [case("", n=4, hop=2)]), read=results.count)
    op.matches("counts", "The count is the reference's.")
"""
PORT = """
    from openvino import hops

    EXTENDS = "openvino"
"""


@pytest.fixture(scope="module")
def bisect(tmp_path_factory):
    """Runs the command where uv sees only mock wheels. Theirs of NumPy leads to the real one."""
    folder = tmp_path_factory.mktemp("releases")
    wheels = [
        ("openvino", v, "openvino.py", f"hops = lambda n, hop: {code}")
        for v, code in RELEASES.items()
    ]
    paths = "\n".join(path for path in sys.path if path.endswith("-packages"))
    wheels += [(name, "1", f"{name}.pth", paths) for name in ("numpy", "packaging")]
    for name, version, file, text in wheels:
        with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            about = f"{name}-{version}.dist-info"
            wheel.writestr(file, text)
            wheel.writestr(
                f"{about}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
            )
            wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
            wheel.writestr(f"{about}/RECORD", "")
    write_port(folder, PORT)
    write_port(folder, OP, "my_ops.py")
    # Neither of these may hide a change: one names a single environment, and one excuses the bug.
    (folder / "pyproject.toml").write_text(
        f"[tool.portproof]\npython = '{sys.executable}'\n"
        "known = 'known.toml'\nop-file = 'my_ops.py'"
    )
    (folder / "known.toml").write_text(
        'format = 1\n[[known]]\nclause = "hops.counts"\nreason = "x"'
    )
    variables = {
        "PORTPROOF_CACHE": str(folder / "cache"),
        "UV_CACHE_DIR": str(folder / "uv"),
        "UV_FIND_LINKS": str(folder),
        "UV_NO_CONFIG": "1",
        "UV_OFFLINE": "1",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("UV_")]:
            patch.delenv(name)
        yield lambda *words: portproof("bisect", *words, cwd=folder, env=variables)


def test_it_skips_a_release_that_does_not_import_and_ends_with_the_first_that_differs(bisect):
    ran = bisect("port.py", "1.8", "2.0", "--op", "hops", "--clause", "counts")
    assert ran.code == 0, ran.text
    assert "5 releases of openvino: 1.8 1.9 1.10 1.11 2.0" in ran.text
    assert "[3/5] 1.10: skipped" in ran.text and "[5/5]" not in ran.text
    assert "hops.counts [default]: pass in 1.9, fail in 1.11" in ran.text
    assert "gave no verdict on it: 1.10" in ran.text
    assert ran.text.endswith("is openvino 1.11\n")


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        (
            "port.py 1.8 2.0 --halve --op hops --clause counts",
            1,
            "No verdict differs in the 2 of 5",
        ),
        ("openvino 1.8 1.9 --op backtrack_beams", 3, "fewer than two"),
        ("openvino 1.8 1.99", 2, "openvino==1.99 was not found"),
        ("openvino 1.10 1.9", 2, "OLD must come before NEW"),
        ("openvino 1.8 latest", 2, "'latest'"),
        ("openvino 1.8 2.0 --op backtrack_beam", 2, "did you mean"),
        ("openvino==1.8 1.8 2.0", 2, "without == or @"),
        ("tensorrt-llm 1.0 1.2", 2, "--git-bisect"),
        ("my_ops.py 1 2", 2, "--git-bisect"),
    ],
)
def test_with_no_release_to_name_it_says_why(bisect, words, code, said):
    ran = bisect(*words.split())
    assert ran.code == code and said in ran.text, ran.text


def test_git_bisect_run_skips_a_commit_that_does_not_import(tmp_path):
    def git(*words):
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        return subprocess.check_output(["git", *identity, *words], cwd=tmp_path, text=True).strip()

    write_port(tmp_path, OP, "my_ops.py")
    git("init", "-q")
    commits = []
    for code in (RIGHT, RIGHT, "(", RIGHT, WRONG):
        write_port(tmp_path, f"hops = lambda n, hop: {code}  # {len(commits)}")
        git("add", ".")
        git("commit", "-qm", "A change")
        commits.append(git("rev-parse", "HEAD"))
    git("bisect", "start", commits[-1], commits[0])
    check = "check port.py --op-file my_ops.py --op hops --clause counts --git-bisect"
    ran = run(["git", "bisect", "run", *PORTPROOF, *check.split()], tmp_path)
    assert f"{commits[4]} is the first bad commit" in ran.text, ran.text
    assert f"git bisect skip {commits[2]}" in git("bisect", "log")
