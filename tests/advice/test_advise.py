"""`portproof advise`, on files as people have them."""

import json
import subprocess
import sys
import venv
from dataclasses import replace

import pytest
from helpers import portproof

from portproof.conformance.advice import formats
from portproof.conformance.advice.advise import Baseline, advise
from portproof.conformance.advice.models import model_types
from portproof.conformance.errors import UsageError
from portproof.conformance.files import packages
from portproof.conformance.files.packages import Package
from portproof.conformance.known.catalogue import bundled
from portproof.reports.format.finding import Finding, nearest_without, to_pin

UV_LOCK = """version = 1
revision = 3
requires-python = ">=3.10"

[[package]]
name = "mine"
source = { editable = "." }
dependencies = [{ name = "transformers" }]

[[package]]
name = "transformers"
version = "VERSION"
source = { registry = "https://index.example/simple" }
"""
#: The one defect of transformers 5.27.1 that reaches every model with placeholders.
LOOKUP = "prompt-lookup-drafts-placeholders"
FILES = {
    "uv.lock": UV_LOCK,
    "poetry.lock": '[[package]]\nname = "Transformers"\nversion = "VERSION"\n\n[metadata]\n',
    "pylock.toml": 'lock-version = "1.0"\n[[packages]]\nname = "transformers"\nversion = "VERSION"',
    "requirements.txt": "numpy\ntransformers==VERSION \\\n    --hash=sha256:00\n    # via mine\n",
    "requirements.lock": "-e file:.\ntransformers==VERSION\n",
}


def read(tmp_path, text, name="requirements.txt"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return packages.read(tmp_path / name)


def test_a_lockfile_with_an_old_release_exits_1_and_names_what_to_pin(tmp_path):
    (tmp_path / "uv.lock").write_text(UV_LOCK.replace("VERSION", "4.46.3"))
    ran = portproof("advise", "uv.lock", "--model", "llava_next", cwd=tmp_path)
    said = " ".join(ran.text.split())
    assert ran.code == 1, ran.text
    assert "[llava-unpadding-rounds-down]" in said and "Nearest release without it: 4.47.0" in said
    assert "Pin transformers==4.47.0" in said and "Workaround:" in said
    assert "Reached by none of 30 common camera and screen sizes" in said
    assert "whisper" not in said.lower()


def test_the_newest_release_exits_0_for_that_model_and_1_for_all(tmp_path):
    (tmp_path / "uv.lock").write_text(UV_LOCK.replace("VERSION", "5.27.1"))
    ran = portproof("advise", "uv.lock", "--model", "llava_next", "--ignore", LOOKUP, cwd=tmp_path)
    assert (ran.code, "note:" in ran.text) == (0, False), ran.text

    ran = portproof("advise", "uv.lock", "--json", cwd=tmp_path)
    (package,) = json.loads(ran.text)["packages"]
    assert (ran.code, package["tested"], package["pin"]) == (1, True, None)
    assert "pipeline-never-merges-overlaps" in package["remaining"]


def test_markdown_keeps_foreign_text_as_text(tmp_path):
    (tmp_path / "<b>.txt").write_text("vllm==0.30.0+cu129\n")
    ran = portproof("advise", "<b>.txt", "--markdown", "--model", "qwen2_audio", cwd=tmp_path)
    assert ran.code == 1, ran.text
    assert "<b>" not in ran.text and "Pin vllm==0.33.0" in ran.text
    assert "not tested" not in ran.text


def test_the_projects_model_is_taken_from_its_settings(tmp_path):
    (tmp_path / "r.txt").write_text("transformers==5.27.1\n")
    (tmp_path / "pyproject.toml").write_text('[tool.portproof]\nmodel = "llava_next"\n')
    ran = portproof("advise", "r.txt", "--ignore", LOOKUP, cwd=tmp_path)
    assert (ran.code, "for llava_next" in ran.text) == (0, True), ran.text


def test_a_missing_file_exits_2(tmp_path):
    ran = portproof("advise", "uv.lock", cwd=tmp_path)
    assert (ran.code, "uv.lock cannot be read" in ran.text) == (2, True)


def test_it_loads_no_op_and_starts_no_process(tmp_path):
    (tmp_path / "r.txt").write_text("transformers==4.46.3\nvllm==0.30.0\n")
    code = """if True:
        import sys
        from portproof.conformance.cli import main
        def forbid(event, arguments):
            assert not event.startswith(("socket.connect", "subprocess.")), event
        sys.addaudithook(forbid)
        try:
            main(["advise", "r.txt"])
        except SystemExit as end:
            print(end.code, sorted({"hypothesis", "pytest", "torch"} & set(sys.modules)))
    """
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.splitlines()[-1] == "1 []", done.stderr


@pytest.mark.parametrize("name", FILES)
def test_each_format(tmp_path, name):
    found = read(tmp_path, FILES[name].replace("VERSION", "4.46.3"), name)
    assert Package("transformers", "4.46.3") in found


@pytest.mark.parametrize(
    "text",
    [
        "Transformers[torch] == 4.46.3 ; python_version >= '3.10'  # why\n",
        "--extra-index-url https://index.example\n\ntransformers===4.46.3\r\n",
        "transformers==4.46.3\n".encode("utf-16"),
        "\ufefftransformers>=4\ntransformers==4.46.3",
        "transformers==4.46.3 --hash=sha256:00 \\",
        "./wheels/transformers-4.46.3-py3-none-any.whl\n",
        "transformers @ https://files.example/transformers-4.46.3-py3-none-any.whl#sha256=00\n",
    ],
)
def test_requirements_as_people_write_them(tmp_path, text):
    assert read(tmp_path, text) == [Package("transformers", "4.46.3")]


def test_included_files_and_constraints_are_read(tmp_path):
    (tmp_path / "base").mkdir()
    (tmp_path / "base" / "in.txt").write_text("vLLM_Omni\n-c pins.txt\n-r ../requirements.txt\n")
    (tmp_path / "base" / "pins.txt").write_text("vllm-omni==0.30.0\n")
    assert read(tmp_path, "-r base/in.txt\n") == [Package("vllm-omni", "0.30.0")]


def test_code_from_a_repository_has_no_version(tmp_path):
    text = "git+https://git.example/huggingface/transformers.git@main\n-e ./x#egg=vllm\n"
    assert read(tmp_path, text) == [Package("transformers"), Package("vllm")]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("r.txt", "# nothing\n", "lists no packages"),
        ("r.txt", "numpy\ntransformers 4.46.3\n", "line 2: 'transformers 4.46.3' is not a require"),
        ("r.txt", "-r gone.txt\n", "gone.txt cannot be read"),
        ("r.txt", "-r https://files.example/r.txt\n", "is not fetched"),
        ("r.txt", "transformers==4.46.3 numpy\n", "is not a requirement"),
        ("pyproject.toml", '[project]\ndependencies = ["vllm"]\n', "name the project's lockfile"),
        ("uv.lock", '[[package]]\nname = "vllm"\nversion = 0.30\n', "must be in quotes"),
        ("uv.lock", '[[package]]\nname = "vllm\n', "is not valid TOML"),
        ("uv.lock", '[[package]]\nname = ""\n', "package 1: it has no name"),
        ("uv.lock", "version = 1\n", "has no"),
        ("project", '[project]\nname = "mine"\n', "describes a project"),
        ("environment.yml", "name: x\ndependencies:\n  - vllm=0.30\n", "pip list --format=freeze"),
        ("spec.txt", "transformers=4.46.3=pyhd8ed1ab_0\n", "is a conda file"),
        ("spec.txt", "@EXPLICIT\nhttps://conda.example/transformers-4.46.3-0.conda", "conda file"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(tmp_path, name, text, cause):
    with pytest.raises(UsageError, match=cause):
        read(tmp_path, text, name)


def test_an_interpreters_packages(tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    (site,) = (tmp_path / "env").glob("lib/*/site-packages")
    (info := site / "transformers-4.46.3.dist-info").mkdir()
    (info / "METADATA").write_text("Name: transformers\nVersion: 4.46.3\n")
    for source in (tmp_path / "env", tmp_path / "env" / "bin" / "python"):
        assert Package("transformers", "4.46.3") in packages.read(source)
    with pytest.raises(UsageError, match="no bin/python"):
        packages.read(tmp_path)


def test_a_model_is_a_type_a_folder_or_a_cached_hub_id(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    (folder := tmp_path / "models--org--name" / "snapshots" / "0").mkdir(parents=True)
    (folder / "config.json").write_text('{"model_type": "gemma3"}')
    assert model_types(["whisper", str(folder), "org/name"]) == ["whisper", "gemma3"]
    assert model_types(["whisper", "all"]) == []
    assert model_types(["llavanext"]) == ["llava_next"]
    with pytest.raises(UsageError, match="did you mean llava_next"):
        model_types(["llava_nxet"])
    with pytest.raises(UsageError, match="fetches nothing"):
        model_types(["org/other"])


OLD = Finding(
    "old", "Old", "pkg", "<2", "2.0", grade="wrong-answer", seen_in=["1.0"], not_in=["2.0", "3.0"]
)
BRIEF = replace(
    OLD, id="brief", versions=">=2,<3", fixed_in="3.0", seen_in=["2.0"], not_in=["1.0", "3.0"]
)
NEW = replace(OLD, id="new", versions=">=4", fixed_in=None, seen_in=["4.0", "5.0"], not_in=["3.0"])


def advised(package, findings=(OLD,), types=(), ignored=(), old=None):
    return advise("r.txt", [package], findings, types, ignored, old and Baseline("old.txt", [old]))


def test_the_pin_brings_no_other_defect():
    assert nearest_without([OLD], "1.0") == "2.0"
    assert to_pin([OLD, BRIEF], "1.0") == "3.0"
    assert to_pin([OLD, replace(BRIEF, grade="invalid-input")], "1.0") == "2.0"


def test_with_no_pin_the_best_trade_is_named_with_what_it_brings():
    late = replace(OLD, id="late", versions="<3", fixed_in="3.0", not_in=["3.0"])
    lasting = replace(NEW, versions=">=2", seen_in=["2.0", "3.0"], not_in=["1.0"])
    advice = advised(Package("pkg", "1.0"), [OLD, late, lasting])
    (record,) = json.loads(formats.as_json(advice))["packages"]
    assert record["pin"] is None
    assert record["trade"] == {"version": "3.0", "ends": ["old", "late"], "brings": ["new"]}
    assert "pkg==3.0 fixes 2 of the 2, but brings new. Add --model" in formats.as_markdown(advice)
    assert "--model" not in formats.as_markdown(replace(advice, model_types=["llava_next"]))
    assert advised(Package("pkg", "1.0")).packages[0].trade is None


def test_an_older_release_is_offered_only_for_a_new_defect():
    assert (to_pin([OLD, NEW], "4.0"), to_pin([OLD, NEW], "5.0")) == ("3.0", None)


def test_only_a_release_that_was_tested_is_offered():
    assert to_pin([replace(OLD, not_in=[])], "1.0") is None


@pytest.mark.parametrize(("version", "code"), [("1.5", 1), ("0.5", 1), ("2.5", 0), ("9", 3)])
def test_an_untested_release_passes_only_between_tested_ones(version, code):
    advice = advised(Package("pkg", version))
    assert advice.exit_code == code
    assert [*advice.gaps, *advice.notices][0].startswith(f"pkg {version} was not tested")
    assert "but this release was not tested" in formats.as_text(advice).splitlines()[0]
    assert json.loads(formats.as_json(advice))["packages"][0]["tested"] is False


def test_a_release_from_before_the_first_that_was_tried_is_not_cleared():
    assert advised(Package("pkg", "3.0"), [OLD, NEW]).exit_code == 0
    advice = advised(Package("pkg", "3.0"), [OLD, replace(NEW, not_in=[])])
    assert advice.exit_code == 3
    assert advice.gaps[0].endswith("if it has that code at all: new.")


@pytest.mark.parametrize(
    ("grade", "code", "words"),
    [
        ("wrong-answer", 1, "Grade: a wrong answer"),
        ("failed-request", 1, "Grade: a failed request"),
        ("untried", 3, "Could not be tried: Old [old]"),
        ("negligible", 0, "Old [old]: negligible"),
        ("invalid-input", 0, "Old [old]: invalid input only"),
    ],
)
def test_the_exit_code_follows_the_grade(grade, code, words):
    advice = advised(Package("pkg", "1.0"), [replace(OLD, grade=grade)])
    assert (advice.exit_code, words in formats.as_text(advice)) == (code, True)


def test_what_could_not_be_tried_never_reads_as_safe():
    findings, package = [replace(OLD, grade="untried")], Package("pkg", "1.0")
    for old, code in ((None, 3), (Package("pkg", "2.0"), 3), (package, 0)):
        advice = advised(package, findings, old=old)
        text, markdown = formats.as_text(advice), formats.as_markdown(advice)
        (heading,) = (line for line in markdown.splitlines() if line.startswith("### pkg"))
        for line in (text.splitlines()[0], text.splitlines()[-1], heading):
            assert "1 possible defect that could not be tried" in line and "is known" not in line
        assert json.loads(formats.as_json(advice))["packages"][0]["untried"] == ["old"]
        assert advice.exit_code == code
    assert advised(package, findings, ignored=["old"]).exit_code == 0


def test_a_pin_names_what_it_brings_that_could_not_be_tried():
    advice = advised(Package("pkg", "1.0"), [OLD, replace(BRIEF, grade="untried")])
    (record,) = json.loads(formats.as_json(advice))["packages"]
    assert (record["pin"], record["brings_untried"]) == ("2.0", ["brief"])
    for text in (formats.as_text(advice), formats.as_markdown(advice)):
        assert "That release brings what could not be tried: brief." in text


@pytest.mark.parametrize(
    ("engines", "through", "direct", "code"),
    [
        ([], [], False, 1),
        (["vllm"], [], False, 0),
        (["vllm"], [], True, 1),
        (["vllm"], ["vllm"], False, 1),
        (["sglang"], ["vllm"], False, 0),
        (["sglang", "vllm"], ["vllm"], False, 1),
    ],
)
def test_beside_an_engine_transformers_counts_where_the_engine_calls_it(
    engines, through, direct, code
):
    found = [Package(name, "1.0") for name in ("transformers", *engines)]
    finding = replace(OLD, package="transformers", through=through)
    advice = advise("r.txt", found, [finding], [], direct=direct)
    text = " ".join(formats.as_text(advice).split())
    assert (advice.exit_code, "[old]" in text, "add --direct" in text) == (code, True, not code)
    assert advice.packages[0].pin == ("2.0" if code else None)


THROUGH = replace(OLD, package="transformers", through=["sglang"])


def test_a_new_engine_brings_the_defects_of_an_unchanged_transformers():
    old = [Package(name, "1.0") for name in ("transformers", "vllm")]
    new = [*old, Package("sglang", "1.0")]
    codes = [
        advise("r", new, [THROUGH], [], baseline=Baseline("o", b)).exit_code for b in (old, new)
    ]
    assert codes == [1, 0]


@pytest.mark.parametrize(("engine", "code"), [("sglang", 3), ("vllm", 0)])
def test_an_engine_without_its_transformers_is_not_cleared_of_what_that_could_bring(engine, code):
    findings, found = [THROUGH, replace(OLD, id="own", package=engine)], [Package(engine, "2.0")]
    assert advise("r", found, findings, []).exit_code == code
    assert advise("r", found, findings, [], baseline=Baseline("o", found)).exit_code == 0


def test_an_engine_that_only_a_constraint_names_hides_nothing(tmp_path):
    (tmp_path / "c.txt").write_text("vllm==1.0\n")
    for text, code in (("transformers==1.0", 1), ("transformers==1.0\nvllm", 0)):
        assert advise("r", read(tmp_path, f"-c c.txt\n{text}\n"), [THROUGH], []).exit_code == code


def test_a_model_keeps_its_own_findings_and_those_about_every_model():
    findings = [OLD, *(replace(OLD, id=name, model_types=[name]) for name in ("a_b", "c"))]
    (package,) = advised(Package("pkg", "1.0"), findings, ["A-B"]).packages
    assert [finding.id for finding in package.findings] == ["old", "a_b"]


def test_a_model_is_resolved_or_refused_and_never_taken_for_one_without_defects(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lora").mkdir()
    (tmp_path / "lora" / "adapter_config.json").write_text('{"base_model_name_or_path": "base"}')
    assert exit_code(tmp_path, "transformers==4.46.3", "llavanext") == 1
    with pytest.raises(UsageError, match="name the model that it adapts, since base"):
        model_types(["lora"])
    with pytest.raises(UsageError, match="did you mean llava_next"):
        model_types(["llava_nxt"])


@pytest.mark.parametrize(
    ("allowed", "version"), [("", "3.0"), ("<2", "1.0"), ("==1.5.*", "1.5"), (">7", None)]
)
def test_a_range_is_judged_at_the_newest_release_that_it_allows(allowed, version):
    advice = advised(Package("pkg", allowed=allowed))
    assert advice.packages[0].version == version
    assert "is not pinned" in advice.gaps[0] and advice.exit_code


@pytest.mark.parametrize("package", [Package("pkg"), Package("pkg", "x"), Package("other", "1")])
def test_what_was_not_judged_is_said(package):
    advice = advised(package)
    assert "judged" in advice.gaps[0] and advice.exit_code == 3
    assert formats.as_text(advice).splitlines()[-1].startswith("Nothing was judged")


def exit_code(tmp_path, text, *types):
    found = read(tmp_path, text)
    return advise("r.txt", found, bundled()[0], model_types(types), [LOOKUP]).exit_code


@pytest.mark.parametrize(
    "line",
    [
        "git+https://git.example/huggingface/transformers.git@v4.46.3",
        "transformers[torch] @ git+ssh://git@git.example/me/fork@v4.46.3",
        "-e git+https://git.example/me/fork.git@4.46.3#egg=transformers",
        "https://git.example/huggingface/transformers/archive/refs/tags/v4.46.3.zip",
        "https://files.example/transformers-4.46.3.tar.gz",
        "transformers @ file:///wheels/transformers-4.46.3.tar.gz",
        "./transformers-4.46.3.tar.gz",
    ],
)
def test_a_tag_or_an_sdist_is_judged_as_its_release(tmp_path, line):
    assert read(tmp_path, line) == [Package("transformers", "4.46.3")]
    assert exit_code(tmp_path, line, "llava_next") == 1


def test_a_branch_shows_its_releases_defects_but_is_never_cleared(tmp_path):
    line = "git+https://git.example/vllm-project/vllm.git@releases/v0.30.0"
    assert read(tmp_path, line) == [Package("vllm", "0.30.0", inexact=True)]
    assert exit_code(tmp_path, line) == 1
    assert advised(Package("pkg", "3.0", inexact=True)).exit_code == 3


@pytest.mark.parametrize(
    "text",
    [
        "transformers @ file:///home/conda/feedstock_root/build_artifacts/transformers_1731/work",
        "git+https://git.example/huggingface/transformers@0123abc",
        "transformers==5.27.1\ngit+https://git.example/me/vllm-private",
        "numpy==2.0",
        "transformers==99.0",
        "transformers>=5",
        UV_LOCK.replace("VERSION", "5.27.1").replace("registry", "git"),
    ],
    ids=range(7),
)
def test_what_the_findings_cannot_vouch_for_exits_3(tmp_path, text):
    assert exit_code(tmp_path, text, "llava_next") == 3


def test_a_password_in_a_url_is_never_shown(tmp_path):
    found = read(tmp_path, "transformers @ git+https://me:hunter2@git.example/t@main")
    advice = advise("r.txt", found, bundled()[0], [])
    assert "hunter2" not in formats.as_json(advice) + formats.as_text(advice)
    with pytest.raises(UsageError) as caught:
        read(tmp_path, "-r https://me:hunter2@files.example/r.txt")
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("old", "new", "code", "fixed"),
    [
        ("1.0", "1.0", 0, []),
        ("1.0", "2.0", 1, ["old"]),
        ("1.0", "3.0", 0, ["old"]),
        ("4.0", "5.0", 0, []),
        ("5.0", "9.0", 3, []),
        ("9.0", "9.0", 0, []),
        (None, "1.0", 1, []),
        ("1.0", None, 3, []),
    ],
)
def test_against_counts_only_what_the_change_brings(old, new, code, fixed):
    advice = advised(Package("pkg", new), [OLD, BRIEF, NEW], old=Package("pkg", old))
    assert (advice.exit_code, json.loads(formats.as_json(advice))["fixed"]) == (code, fixed)
    assert ("fixed: Old [old]" in formats.as_text(advice)) == bool(fixed)
    assert ("Fixed by the change" in formats.as_markdown(advice)) == bool(fixed)


def test_an_ignored_finding_is_named_and_not_counted():
    advice = advised(Package("pkg", "1.0"), ignored=["old"])
    assert (advice.exit_code, "Ignored: old." in formats.as_text(advice)) == (0, True)
    assert advised(Package("pkg", "2.0"), [OLD, BRIEF], ignored=["old"]).exit_code == 1
    with pytest.raises(UsageError, match="unknown finding 'olde'; did you mean 'old'"):
        advised(Package("pkg", "1.0"), ignored=["olde"])


def test_a_gate_reads_the_old_file_from_a_pipe_and_its_waivers_from_the_settings(tmp_path):
    (tmp_path / "uv.lock").write_text(UV_LOCK.replace("VERSION", "4.46.3"))
    gate = ("advise", "uv.lock", "--json", "--model", "llava_next", "--against", "/dev/stdin")
    ran = portproof(*gate, cwd=tmp_path, input=UV_LOCK.replace("VERSION", "5.27.1"))
    (package,) = json.loads(ran.text)["packages"]
    assert ran.code == 1
    brought = [one["id"] for one in package["findings"]]
    (tmp_path / "pyproject.toml").write_text(f"[tool.portproof]\nignore = {brought}\n")
    ran = portproof(*gate, cwd=tmp_path, input="transformers==5.27.1")
    assert (ran.code, sorted(json.loads(ran.text)["packages"][0]["ignored"])) == (
        0,
        sorted(brought),
    )
