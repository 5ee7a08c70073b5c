"""Every reference passes its own clauses, through the real engine."""

from helpers import check, write_port

from portproof.conformance.discovery import registry

PORT = """
    import importlib

    import ml_dtypes

    for _op in {ops}:
        _names = vars(importlib.import_module(f"portproof.reference.{{_op}}"))
        globals().update({{name: _names[name] for name in _names if name.startswith(_op)}})
"""


def test_every_reference_passes_its_own_clauses(tmp_path):
    port = write_port(tmp_path, PORT.format(ops=registry.names()))
    ran = check(port, "--strict", cwd=tmp_path)
    assert ran.code == 0, ran.text
    assert {row["op"] for row in ran.rows if row["verdict"] == "pass"} == set(registry.names())
    for facet_clause in ("chunks-return-to-their-clip", "trimmed-spans-tile-the-clip"):
        assert ran.row(facet_clause)["verdict"] == "pass"
