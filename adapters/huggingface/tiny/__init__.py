"""A model's tiny checkpoint: its architecture, processor and template, with few and random weights.

Only `describe` works where there is no transformers.
"""

from __future__ import annotations

import dataclasses
import hashlib
import json
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from portproof.adapters import huggingface
from portproof.adapters.backend import resolve
from portproof.adapters.huggingface import Modality, Model, building
from portproof.adapters.process.protocol.cache import cache_dir
from portproof.adapters.signals import CannotCheck

#: The file that marks a folder as a tiny checkpoint, and holds its `Tiny`.
MARK = "portproof-tiny.json"
#: The files of a user's folder that can bear on the checkpoint. Weights never do.
_READ = ("*.json", "*.jinja", "*.txt", "*.model", "*.tiktoken")


@dataclasses.dataclass(frozen=True)
class Tiny:
    folder: str
    model_type: str
    seed: int
    #: Those whose content was seen to change the model's answer.
    modalities: Sequence[Modality]
    #: The processor's other modalities, each with the reason why the checkpoint does not take it.
    left_out: Mapping[str, str]
    #: The ids that an encoder's rows replace.
    placeholder_ids: Sequence[int]
    #: Its processor's settings, laid out as `Model.settings` is. A user's own are kept, but a
    #: family's may be made smaller.
    settings: Mapping[str, Mapping[str, Any]] = dataclasses.field(default_factory=dict)


def describe(folder: str | Path) -> Tiny | None:
    """None for a folder that is not a tiny checkpoint."""
    mark = Path(folder, MARK)
    if not mark.is_file():
        return None
    return Tiny(str(folder), **json.loads(mark.read_bytes()))


def checkpoint(model: Model, seed: int = 0) -> Tiny:
    """The checkpoint, from the cache if it is there. A tiny checkpoint stands for itself.

    Raises `Unbuilt` for a family that is declared to have none, and `CannotCheck` if the model's
    files disagree with each other, or if its answer does not depend on its media.
    """
    if model.folder and (itself := describe(model.folder)):
        return itself
    home = cache_dir() / "tiny"
    folder = home / f"{model.model_type}-{_fingerprint(model, seed)}"
    if cached := describe(folder):
        return cached
    from portproof.adapters.huggingface.tiny.writing import write

    home.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix=".draft-", dir=home))
    try:
        fields = dataclasses.asdict(write(model, seed, draft))
        del fields["folder"]
        (draft / MARK).write_text(json.dumps(fields, indent=2) + "\n")
        for path in (draft, *draft.iterdir()):  # A server may run as another user.
            path.chmod(0o755 if path.is_dir() else 0o644)
        draft.rename(folder)
    except OSError:
        if not describe(folder):  # Otherwise another process has just written the same.
            raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return Tiny(str(folder), **fields)


def load(folder: str | Path, dtype: str = "float32") -> tuple[Any, Any]:
    """The checkpoint's processor, and its model with transformers' plainest attention."""
    config = resolve("transformers:AutoConfig").from_pretrained(folder)
    model, found = resolve(f"transformers:{config.architectures[0]}").from_pretrained(
        folder,
        dtype=resolve(f"torch:{dtype}"),
        attn_implementation="eager",
        output_loading_info=True,
    )
    if missing := sorted(found["missing_keys"]):  # They would be drawn anew at each load.
        raise CannotCheck(f"transformers finds no weight {missing[0]} in its tiny checkpoint")
    processor = resolve("transformers:AutoProcessor").from_pretrained(folder)
    return processor, model.eval().requires_grad_(False)


def _fingerprint(model: Model, seed: int) -> str:
    """Of all that decides the checkpoint, the code that builds it included."""
    here = Path(__file__).parent
    builder = [Path(huggingface.__file__).with_name(f"{name}.py") for name in _BUILDER]
    given = [path for kind in _READ for path in Path(model.folder or here).glob(kind)]
    asked = [model.model_type, model.files, seed, building.version()]
    digest = hashlib.sha256(json.dumps(asked, sort_keys=True).encode())
    for path in (*sorted(here.glob("*.py")), *builder, *sorted(given)):
        digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()[:12]


_BUILDER = ("building", "family", "recipes", "tokenizer")
