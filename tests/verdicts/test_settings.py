"""`[tool.portproof]`."""

import pytest

from portproof.conformance.cli.check import parse_flags
from portproof.conformance.errors import UsageError


@pytest.fixture
def settings(tmp_path, monkeypatch):
    (tmp_path / "inner").mkdir()
    monkeypatch.chdir(tmp_path / "inner")

    def write(text, head="[tool.portproof]\n", encoding="utf-8"):
        (tmp_path / "pyproject.toml").write_bytes((head + text).encode(encoding))

    return write


def test_settings_are_defaults_and_flags_win(settings):
    settings('seed = 7\nstrict = true\nop = "chunk_spans"\nstart-timeout = 5\nprofile = "full"')
    found = parse_flags([])
    assert (found.seed, found.strict, found.ops) == (7, True, ["chunk_spans"])
    assert (found.start_timeout, found.profile) == (5, "full")
    found = parse_flags(["--seed=1", "--no-strict", "--op=embed_codes"])
    assert (found.seed, found.strict, found.ops) == (1, False, ["embed_codes"])


def test_a_commands_own_table_wins(settings):
    settings("check = { seed = 2 }\nseed = 1")
    assert parse_flags([]).seed == 2


def test_paths_count_from_the_file(settings, tmp_path):
    (tmp_path / "my pört.py").touch()
    settings('backends = ["my pört.py", "numpy"]\r\nknown = "k.toml"\r\n', encoding="utf-8-sig")
    found = parse_flags([])
    assert (found.backends, found.known) == (["../my pört.py", "numpy"], ["../k.toml"])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("stirct = true", "did you mean 'strict'"),
        ("Seed = 1", "did you mean 'seed'"),
        ("[tool.portproof.chekc]\nseed = 1", "did you mean 'check'"),
        ("[tool.portproof.list]\nseed = 1", "unknown key 'seed'"),
        ('strict = "false"', "true or false"),
        ("seed = 1.5", "seed"),
        ("seed = [1]", "text or a number"),
        ('profile = "fast"', "profile"),
        ("timeout = -1", "not a positive number"),
        ("seed = ", "not valid TOML"),
        ("[tool.Portproof]", "did you mean 'tool.portproof'"),
    ],
)
def test_a_mistake_is_named_with_its_file(settings, text, words):
    settings(text)
    with pytest.raises(UsageError, match=r"pyproject\.toml") as caught:
        parse_flags([])
    assert words in str(caught.value)
