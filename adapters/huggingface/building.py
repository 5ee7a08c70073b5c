"""Builds a model's config and processor with transformers' own loaders, from config files alone."""

from __future__ import annotations

import contextlib
import inspect
import json
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unittest import mock

from portproof.adapters.backend import resolve
from portproof.adapters.huggingface import Model, tokenizer
from portproof.adapters.huggingface.recipes import Recipe, recipe
from portproof.adapters.signals import CannotCheck, NotOffered

AUTO = "transformers.models.auto"
CONFIG, PREPROCESSOR, PROCESSOR = "config.json", "preprocessor_config.json", "processor_config.json"
_LOADERS = {
    "image_processor": ("image", "AutoImageProcessor"),
    "video_processor": ("video", "AutoVideoProcessor"),
    "feature_extractor": ("audio", "AutoFeatureExtractor"),
    "audio_processor": ("audio", "AutoFeatureExtractor"),
}
#: The vision tower's settings that must be the image processor's, by their names in each.
_SHARED = {
    "patch_size": "patch_size",
    "spatial_merge_size": "merge_size",
    "temporal_patch_size": "temporal_patch_size",
}
#: Some image processors call a tile a patch. No tower's patch is this large.
_TILE = 99


class Unbuilt(NotOffered):
    """The family is known not to build here, for the reason given."""


@dataclass(frozen=True)
class Built:
    config: Any
    processor: Any
    recipe: Recipe = field(default_factory=Recipe)
    #: By the file that should have given them, the settings that Portproof filled in.
    filled_in: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)


def reason(error: BaseException) -> str:
    """An exception in one line. One that only wraps another says no more than that does."""
    is_ours = isinstance(error, (CannotCheck, NotOffered))
    error = error if is_ours else error.__cause__ or error
    text = " ".join(str(error).split())
    return (text if is_ours else f"{type(error).__name__}: {text}")[:300]


def quieten() -> None:
    """Made-up tokenizers and odd inputs draw thousands of warnings."""
    warnings.simplefilter("ignore")
    resolve("transformers.utils.logging:set_verbosity_error")()


def upstream(name: str) -> Any:
    """One of transformers' public names."""
    return resolve(f"transformers:{name}")


def version() -> str:
    return str(upstream("__version__"))


def processor_names() -> dict[str, str]:
    """The name of the processor class of each `model_type` that the installed transformers has."""
    return dict(resolve(f"{AUTO}.processing_auto:PROCESSOR_MAPPING_NAMES"))


def processor_class(model: Model) -> Any:
    """The class that the model's files name, or else its family's."""
    named = (file.get("processor_class") for file in model.files.values())
    name = next(filter(None, named), None) or processor_names().get(model.model_type)
    if name is None or not hasattr(resolve("transformers:"), name):
        raise Unbuilt(f"transformers {version()} has no {name or 'processor for this model'}")
    return upstream(name)


def build(model: Model, spelled: Iterable[str] = ()) -> Built:
    """`spelled` are further special tokens for the tokenizer to know."""
    if model.remote_code and any("auto_map" in file for file in model.files.values()):
        config, processor = (
            upstream(auto).from_pretrained(model.folder, trust_remote_code=True)
            for auto in ("AutoConfig", "AutoProcessor")
        )
        return Built(config, processor)
    cls = processor_class(model)
    how = recipe(model.model_type, cls.__name__)
    if how.unchecked:
        raise Unbuilt(how.unchecked)
    with tempfile.TemporaryDirectory(prefix="portproof-model-") as name:
        folder = Path(name)
        files = {CONFIG: {}, PREPROCESSOR: {}, **model.files}
        if not model.folder:
            files[CONFIG] = merged({"model_type": model.model_type, **how.config}, files[CONFIG])
        for file, contents in files.items():
            (folder / file).write_text(json.dumps(contents))
        config = _load("AutoConfig", folder)
        unconfirmed = {n: v for n, v in how.preprocessor.items() if _found_in(config, n) != v}
        bins = _found_in(config, "num_mel_bins")
        implied = {"feature_size": bins} if bins else {}
        given = {**implied, **how.preprocessor, **files[PREPROCESSOR]}
        kin = [kind for kind, named in processor_names().items() if named == cls.__name__]
        kinds = [model.model_type, *filter(None, [how.like]), *kin]
        parts = {}
        for part in filter(_LOADERS.__contains__, _attributes(cls)):
            modality, loader = _LOADERS[part]
            if not hasattr(resolve("transformers:"), loader):  # Videos have had one since 4.52.
                loader = getattr(cls, f"{part}_class")
            (folder / PREPROCESSOR).write_text(
                json.dumps({**model.defaults.get(modality, {}), **given})
            )
            parts[part] = _part(loader, folder, kinds)
    if not model.folder:
        _fit(config, parts.get("image_processor"))
    arguments = _arguments(cls, config, how, model.files.get(PROCESSOR, {}))
    source = tokenizer.source_of(cls)
    texts = [source, json.dumps([arguments, how.prompt], ensure_ascii=False)]
    special = [*how.spelled, *tokenizer.spelled_in("\n".join(texts)), *spelled]
    toy = tokenizer.toy({**tokenizer.named_in(source), **how.tokens}, special, how.leading_space)
    parts.update({name: toy for name in _attributes(cls) if name.endswith("tokenizer")})
    with contextlib.ExitStack() as stack:
        if version().startswith("4."):  # Its processors insist on the family's own tokenizer.
            stack.enter_context(
                mock.patch.object(cls, "tokenizer_class", "PreTrainedTokenizerFast")
            )
        processor = cls(**parts, **arguments)
    return Built(config, processor, how, _filled_in(model, cls, how, arguments, unconfirmed))


def _filled_in(
    model: Model, cls: Any, how: Recipe, arguments: Mapping[str, Any], of_parts: Mapping[str, Any]
) -> dict[str, dict[str, Any]]:
    """A class's defaults are what its `model_type` names, but need not be a checkpoint's."""
    own = {name: value for name, value in how.init.items() if arguments.get(name) == value}
    if model.folder:
        defaults = inspect.signature(cls.__init__).parameters.items()
        own |= {n: p.default for n, p in defaults if type(p.default) is int and n not in arguments}
    return {
        file: {n: v for n, v in values.items() if model.files.get(file, {}).get(n) is None}
        for file, values in {PROCESSOR: own, PREPROCESSOR: of_parts}.items()
    }


def configs_in(config: Any) -> Iterator[Any]:
    """A config, and those of its parts at any depth."""
    yield config
    for value in list(vars(config).values()):
        if hasattr(value, "model_type") and hasattr(value, "to_dict"):
            yield from configs_in(value)


def _found_in(config: Any, name: str) -> Any:
    return next(filter(None, (getattr(part, name, None) for part in configs_in(config))), None)


def _fit(config: Any, images: Any) -> None:
    """Give the vision tower the image processor's sizes, where their defaults are two models'."""
    sizes = (getattr(images, name, None) for name in ("crop_size", "size"))
    side = next(filter(None, (size.get("height") for size in sizes if size)), None)
    wanted = {name: getattr(images, theirs, None) for name, theirs in _SHARED.items()}
    if isinstance(wanted["patch_size"], int) and wanted["patch_size"] >= _TILE:
        del wanted["patch_size"]
    for part in configs_in(config):
        tower = getattr(part, "vision_config", None)
        for name, value in {**wanted, "image_size": side}.items():
            had = getattr(tower, name, None)
            if type(value) is int and isinstance(had, (int, list, tuple)):
                setattr(tower, name, value if isinstance(had, int) else [value] * len(had))


def merged(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """`over` laid on `base`, at any depth."""
    both = [k for k in over if isinstance(base.get(k), Mapping) and isinstance(over[k], Mapping)]
    return {**base, **over, **{k: merged(base[k], over[k]) for k in both}}


def _load(loader: str, folder: Path) -> Any:
    return upstream(loader).from_pretrained(str(folder), trust_remote_code=False)


def _part(loader: str, folder: Path, kinds: list[str]) -> Any:
    """Where the files name no class, that of the first of these families to have one."""
    reasons = []
    for kind in dict.fromkeys(kinds):
        (folder / CONFIG).write_text(json.dumps({"model_type": kind}))
        try:
            return _load(loader, folder)
        except ValueError as error:
            reasons.append(str(error).replace(str(folder), "its files").partition(". Should")[0])
    raise CannotCheck(reasons[0])


def _attributes(cls: Any) -> list[str]:
    return list(cls.get_attributes() if hasattr(cls, "get_attributes") else cls.attributes)


def _arguments(cls: Any, config: Any, how: Recipe, saved: Mapping[str, Any]) -> dict[str, Any]:
    """The processor's own settings: those that were saved, or else what the config implies."""
    found = dict(how.init)
    for name, attribute in how.from_config.items():
        if (value := _found_in(config, attribute)) is not None:
            found[name] = value
    if tower := getattr(config, "vision_config", None):
        has_class_token = getattr(tower, "model_type", None) == "clip_vision_model"
        found.setdefault("num_additional_image_tokens", int(has_class_token))
    found.update({name: value for name, value in saved.items() if value is not None})
    wanted = set(inspect.signature(cls.__init__).parameters) - set(_attributes(cls))
    return {name: value for name, value in found.items() if name in wanted}
