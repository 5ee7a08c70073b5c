"""The text of the port that `portproof new --model` writes."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence
from contextlib import closing

from portproof.conformance.authoring.clause import Op
from portproof.conformance.errors import UsageError
from portproof.conformance.models import naming
from portproof.conformance.models.chosen import ChosenModel
from portproof.conformance.run.progress import Display
from portproof.conformance.run.subjects import Subjects
from portproof.conformance.verdicts.options import Options

_HEAD = '''\
"""A port for Portproof: a model's counts, inputs and answers, compared with transformers'.

`portproof check FILE --model MODEL` checks it. Delete the functions that you do not offer.
To refuse an input, raise ValueError.
"""

SETTINGS = {}


def use_model(model):
    """Optional. Called before each model's inputs, so that one port can serve several.

    `model` has `name`, `model_type`, `folder`, `files` (its JSON files' contents) and `settings`.
    `model.checkpoint` is the folder of the tiny checkpoint, if the port has an op that runs it.
    """
    SETTINGS.clear()
    SETTINGS.update(model.settings, checkpoint=model.checkpoint)
'''
_FACETS = """

# Optional facets, each of which brings further clauses:
# def {op}_options({arguments}, options): ...  # with per-call options, given as a dict
# def {op}_batch(sizes): ...  # a count for each [{arguments}]
# def {op}_maximum(): ...  # the most tokens that any item takes
# def {op}_options_maximum(options): ...
"""
#: The settings that never change a count, and those that never change a value.
_NAMES = "_type$|_class$|_token$"
_BESIDE_THE_POINT = {
    "tokens": re.compile(f"mean|std|rescale|normalize|resample|rgb|{_NAMES}"),
    "values": re.compile(_NAMES),
}


def text(name: str, ops: Sequence[str], trust_remote_code: bool) -> str:
    if name.lower() == naming.ALL:
        raise UsageError("a port starts from one model; its use_model hook can then serve others")
    options = Options(ops=ops, models=[name], trust_remote_code=trust_remote_code)
    with Display() as display, closing(Subjects(options, display.say)) as subjects:
        model = subjects.model(name)
        return _port(model, model.with_reference([op.name for op in subjects.ops]))


def _port(model: ChosenModel, ops: Sequence[Op]) -> str:
    port = _HEAD
    for op in ops:
        arguments = ", ".join(op.parameters)
        specification = textwrap.indent(op.specification, "    ").lstrip()
        port += f'\n\ndef {op.name}({arguments}):\n    """{specification}\n    """\n'
        modality, _, kind = op.name.partition("_")
        for part in {"tokens": (modality, "processor"), "values": (modality,)}.get(kind, ()):
            port += "".join(
                f"    # SETTINGS[{part!r}][{name!r}] is {value!r}\n"
                for name, value in model.spec["settings"][part].items()
                if len(repr(value)) < 200 and not _BESIDE_THE_POINT[kind].search(name)
            )
        port += "    raise NotImplementedError\n"
        port += _FACETS.format(op=op.name, arguments=arguments) * (kind == "tokens")
    return port
