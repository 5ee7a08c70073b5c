"""What `load_code_tables` must do."""

from __future__ import annotations

from typing import Any

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Op, Refused
from portproof.conformance.authoring.compare import Violation, same
from portproof.fixtures import load_code_tables as fixtures
from portproof.fixtures.case import Case
from portproof.reference.load_code_tables import load_code_tables


def _names(answer: Any) -> list[str]:
    names = answer if isinstance(answer, set) else results.items(answer, "a collection of names")
    if not all(isinstance(name, str) for name in names):
        raise results.nonsense(answer, "a collection of names")
    return sorted(names)


def _compare(case: Case, answer: Any) -> None:
    text_table, audio_tables, loaded = load_code_tables(**case)
    table = results.floats(text_table.dtype)
    same(text_table, table(answer.text_table), "text_table")
    same(audio_tables, table(answer.audio_tables), "audio_tables")
    same(sorted(loaded), answer.loaded, "loaded")


op = Op(
    load_code_tables,
    group="Embeddings",
    cases=fixtures.CHECKPOINTS,
    read=results.fields(text_table=results.as_given, audio_tables=results.as_given, loaded=_names),
    compare=_compare,
    sibling=fixtures.sibling,
    workloads=fixtures.WORKLOADS,
)

op.matches(
    "loads-each-table-by-name",
    "Each table comes from the weight of its name, whatever else the checkpoint holds.",
)
op.matches(
    "converts-the-dtype",
    "Values are rounded to the model's dtype, to the nearest and ties to even.",
    fixtures.CONVERSIONS,
)


@op.must("says-which-were-loaded", cases=fixtures.MISSING)
def says_which_were_loaded(call: Call, case: Case) -> None:
    """A checkpoint that lacks a table is refused, or that table is not listed as loaded."""
    (answer,) = call.in_turn([case])
    if isinstance(answer, Refused):
        call(**case.valid or Case())
    elif isinstance(answer, Violation):
        raise answer
    else:
        tables = [name for name in case["checkpoint"] if name.startswith(("emb.", "text_emb."))]
        same(sorted(tables), answer.loaded, "loaded")


op.refuses(
    "refuses-a-wrong-shape",
    "A table of the wrong shape is refused, even one that would broadcast.",
    fixtures.WRONG_SHAPES,
)
op.refuses(
    "refuses-a-missing-table",
    "A checkpoint that lacks a table is refused, so that no table is left random.",
    fixtures.MISSING,
    level="should",
)
