"""The quick profile catches each kind of miscount without the cases taken from public reports."""

from pathlib import Path

import numpy as np
import pytest
from helpers import check, write_port

from portproof.conformance.discovery import registry
from portproof.conformance.ops._token_counts import GROUP

PORT = Path(__file__).with_name("miscounts.py")
ENTRIES = [
    tuple(line[4:].partition("(")[0].split("__"))
    for line in PORT.read_text().splitlines()
    if line.startswith("def ") and not line.startswith("def _")
]


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    return check(PORT, "--no-tagged", "--no-shrink", cwd=tmp_path_factory.mktemp("miscounts"))


@pytest.mark.parametrize(("op", "entry"), ENTRIES)
def test_only_miscounts_fail(ran, op, entry):
    rows = [row for row in ran.rows if (row["op"], row["entry"]) == (op, entry)]
    assert {row["verdict"] for row in rows} - {"pass", "unsupported"} == (
        set() if entry.startswith("right_") else {"fail"}
    )
    assert any(row["cases"] for row in rows)


def test_every_token_op_has_a_planted_miscount():
    families = {op for op, _ in ENTRIES}
    counts = {name for name in registry.names() if registry.op(name).group == GROUP}
    assert families == {name for name in counts if not name.startswith("salm")}


def test_either_choice_of_partial_hops_is_recorded(ran):
    row = ran.row("treats-partial-hops-alike", op="qwen3_audio_tokens", entry="right_padded")
    assert row["notes"] == ["pads a partial hop"]


@pytest.mark.parametrize("op", sorted({op for op, _ in ENTRIES}))
def test_the_full_sweep_covers_what_its_sentence_says(op):
    (clause,) = [clause for clause in registry.op(op).clauses if clause.sweeps]
    blocks = [block.columns for block in clause.sweeps("full")]
    if "image" in op:
        seen = np.zeros((8193, 8193), bool)
        for block in blocks:
            seen[block["height"], block["width"]] = True
        assert seen[1:1025, 1:1025].all()
        assert seen[8192, 1:].all()
        assert seen[1:, 8192].all()
    elif op == "conformer_tokens":
        lengths = np.concatenate([block["num_samples"] for block in blocks])
        assert np.isin(np.arange(3, 3001)[:, None] * 160 + [-1, 0, 1], lengths).all()
    else:
        lengths = np.concatenate([block["num_samples"] for block in blocks])
        assert np.bincount(lengths[lengths <= 60 * 16_000], minlength=60 * 16_000 + 1)[400:].all()
        assert lengths.max() > 3 * 3600 * 16_000


def test_a_known_cut_at_30_s_is_not_taken_for_a_leak(tmp_path):
    """Past the cut the answer stays the same, as it would if it were left over from a call."""
    port = write_port(
        tmp_path,
        """
        from portproof.reference.phi4_audio_tokens import phi4_audio_tokens as whole

        def phi4_audio_tokens(num_samples):
            return whole(min(num_samples, 480_000))
        """,
    )
    (tmp_path / "known.toml").write_text(
        '[[known]]\nclause = "phi4_audio_tokens.matches-reference"\nreason = "cuts at 30 s"\n'
        'case = { num_samples = 960000 }\nregion = "num_samples > 480000"\n'
    )
    ran = check(port, "--known", "known.toml", "--clause", "*.nothing-leaks", cwd=tmp_path)
    assert ran.code == 0, ran.text
    assert ran.row("phi4_audio_tokens.nothing-leaks")["verdict"] == "pass"
