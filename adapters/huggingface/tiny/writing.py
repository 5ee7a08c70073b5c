"""Derives a tiny checkpoint from a model's files, writes it, and proves it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from portproof.adapters.backend import resolve
from portproof.adapters.huggingface import VOCABULARIES, Modality, Model, building, settings, tiny
from portproof.adapters.huggingface.building import Unbuilt, reason
from portproof.adapters.huggingface.family import Family
from portproof.adapters.huggingface.tiny import agreement, proof, shrinking, weights
from portproof.adapters.huggingface.tiny.families import SPELLINGS, Needs, needs
from portproof.adapters.huggingface.tiny.template import chat_template
from portproof.adapters.signals import CannotCheck

#: Room for the longest prompt that is checked.
CONTEXT = 16_384
#: A checkpoint with more weights than this, beside its vocabulary's, was not shrunk.
_MOST_WEIGHTS = 150_000_000
_AN_ID = re.compile(r"\w+_token_(id|index)")
_MAPPINGS = ("IMAGE_TEXT_TO_TEXT", "MULTIMODAL_LM", "SPEECH_SEQ_2_SEQ", "SEQ_TO_SEQ_CAUSAL_LM")


def write(model: Model, seed: int, folder: Path) -> tiny.Tiny:
    building.quieten()
    resolve("transformers.utils.logging:disable_progress_bar")()
    how = needs(model.model_type)
    if how.unbuilt:
        raise Unbuilt(how.unbuilt)
    if model.remote_code and "auto_map" in model.files.get(building.CONFIG, {}):
        raise Unbuilt("its model is remote code, which has no reference in transformers")
    try:
        family = _write(model, how, seed, folder)
        processor, network = tiny.load(folder)
    except (Unbuilt, CannotCheck):
        raise
    except Exception as error:
        raise CannotCheck(f"its tiny checkpoint cannot be built: {reason(error)}") from error
    taken = [modality for modality in family.modalities if modality not in how.left_out]
    if not taken:
        raise Unbuilt("its processor writes no placeholders")
    for modality in taken:
        _prove(processor, network, modality)
    ids = {id for modality in taken for id in family.placeholder_ids(modality)}
    about = dict(how.left_out), sorted(ids), settings.of(family)
    return tiny.Tiny(str(folder), model.model_type, seed, taken, *about)


def _write(model: Model, how: Needs, seed: int, folder: Path) -> Family:
    own = model.folder and any(Path(model.folder, name).is_file() for name in VOCABULARIES)
    family = _as_given(model, how) if own else _with_toy_tokenizer(model, how)
    processor, tokenizer = family.processor, family.tokenizer
    cls = _generative_class(family.config)
    if not getattr(processor, "chat_template", None):
        processor.chat_template = (own and tokenizer.chat_template) or _template(family, how)
    processor.save_pretrained(folder)
    if not getattr(type(processor).from_pretrained(folder), "chat_template", None):
        raise Unbuilt("its processor takes no chat template")
    if not model.folder:
        _join(family.config)
    config = _shrunk(family.config, how, None if own else len(tokenizer), bool(model.folder))
    config.architectures = [cls.__name__]
    _refuse_if_large(cls, config)
    torch.manual_seed(seed)
    network = cls(config).float()
    weights.randomise(network, tokenizer, seed)
    weights.save(network, folder, how.transposed)
    return family


def _as_given(model: Model, how: Needs) -> Family:
    """With the folder's own tokenizer and template, and so with its own ids."""
    family = Family(model)
    family.config = resolve("transformers:AutoConfig").from_pretrained(model.folder)
    family.processor = resolve("transformers:AutoProcessor").from_pretrained(model.folder)
    family.tokenizer = family.processor.tokenizer
    tokens = _tokens_of_ids(family, how)
    if found := agreement.disagreements(family.config, family.processor, tokens):
        raise CannotCheck(f"its files disagree: {'; '.join(found)}")
    return family


def _with_toy_tokenizer(model: Model, how: Needs) -> Family:
    family = Family(model if model.folder else how.applied_to(model), how.spelled)
    tokenizer, tokens = family.tokenizer, _tokens_of_ids(family, how)
    if model.folder and (found := agreement.disagreements(family.config, family.processor, {})):
        raise CannotCheck(f"its files disagree: {'; '.join(found)}")
    for part in building.configs_in(family.config):
        for name in [*filter(_AN_ID.fullmatch, vars(part)), *how.ids]:
            stem = name.rpartition("_")[0]
            if name not in vars(part) and part is not family.config:
                continue
            if stem in ("bos_token", "eos_token", "pad_token"):
                token = getattr(tokenizer, stem)
            else:
                known = [one for one in tokens.get(name, ()) if one in tokenizer.get_vocab()]
                token = known[0] if known else how.ids.get(name, f"<{stem}>")
                if token not in tokenizer.get_vocab():
                    tokenizer.add_tokens([token], special_tokens=True)
            setattr(part, name, tokenizer.convert_tokens_to_ids(token))
    return family


def _tokens_of_ids(family: Family, how: Needs) -> dict[str, Sequence[str]]:
    """For each id that a config may have, the tokens that it may stand for, likeliest first."""
    found: dict[str, Sequence[str]] = dict(SPELLINGS)
    for part in building.configs_in(family.config):
        for name in filter(_AN_ID.fullmatch, vars(part)):
            stem = name.rpartition("_")[0]
            modality: Any = stem.removesuffix("_token")
            if modality in ("bos", "eos", "pad"):
                continue
            placeholders = list(family.recipe.placeholders.get(modality, ()))
            holders = (family.processor, family.tokenizer)
            named = [str(token) for one in holders if (token := getattr(one, stem, None))]
            shared = modality == "video" and placeholders
            order = named + placeholders if shared else placeholders or named
            found[name] = [*order, *found.get(name, ())]
    return found | {name: [token] for name, token in {**family.recipe.ids, **how.ids}.items()}


def _generative_class(config: Any) -> Any:
    auto = resolve(f"{building.AUTO}.modeling_auto:")
    mappings = (getattr(auto, f"MODEL_FOR_{name}_MAPPING_NAMES", {}) for name in _MAPPINGS)
    name = next(filter(None, (names.get(config.model_type) for names in mappings)), None)
    if name is None:
        raise Unbuilt("transformers has no class that generates text from it")
    return resolve(f"transformers:{name}")


def _join(config: Any) -> None:
    """Class defaults may pair the encoder of one released model with the text model of another."""
    text = config.get_text_config()
    if hasattr(getattr(config, "vision_config", None), "out_hidden_size"):
        config.vision_config.out_hidden_size = text.hidden_size
    if all("tie_word_embeddings" in vars(part) for part in (config, text)):
        text.tie_word_embeddings = config.tie_word_embeddings


def _shrunk(config: Any, how: Needs, vocabulary: int | None, is_users: bool) -> Any:
    small = shrinking.shrunk(config.to_dict(), config.get_text_config().to_dict())
    for part in shrinking.parts_of(small):
        part.pop("quantization_config", None)
        for name in ("dtype", "torch_dtype"):
            if name in part:
                part[name] = "float32"
    made = type(config).from_dict(building.merged(small, how.shrunk))
    text = made.get_text_config()
    if vocabulary:
        for part in (made, text):
            for name in ("vocab_size", "unpadded_vocab_size", "vocab_size_per_layer_input"):
                if vars(part).get(name):
                    setattr(part, name, -(-vocabulary // 64) * 64)
    if not is_users and "max_position_embeddings" in vars(text):
        text.max_position_embeddings = max(text.max_position_embeddings, CONTEXT)
    return made


def _refuse_if_large(cls: Any, config: Any) -> None:
    with torch.device("meta"):
        outline = cls(config)
    size = outline.num_parameters() - 2 * weights.output_rows(outline).numel()
    if size > _MOST_WEIGHTS:
        raise CannotCheck(f"its config does not shrink by rule: {size:,} weights are left")


def _template(family: Family, how: Needs) -> str:
    markers: dict[str, str] = {}
    for modality in family.modalities:
        token = getattr(family.processor, f"{modality}_token", None)
        token = token or getattr(family.tokenizer, f"{modality}_token", None)
        given: Mapping[str, str | None] = {**family.recipe.prompt, **how.markers}
        marker = given.get(modality, token and str(token))
        markers[modality] = marker if marker and len(marker) > 1 else ""
    return chat_template(how.start, markers)


def _prove(processor: Any, network: Any, modality: Modality) -> None:
    try:
        by_chance, moved = proof.movements(processor, network, modality)
    except Exception as error:
        why = f"its tiny checkpoint fails on its first {modality} in transformers: {reason(error)}"
        raise CannotCheck(why) from error
    if by_chance > proof.LEAST / 100:
        raise CannotCheck(f"its tiny checkpoint gives one {modality} different answers by chance")
    if not moved >= proof.LEAST:
        raise CannotCheck(
            f"the answer of its tiny checkpoint does not depend on its {modality}: "
            f"another moves no logprob by more than {moved:.1g}"
        )
