"""Finds two settings in a user's folder that must be the same, and are not."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from portproof.adapters.huggingface import building

#: The vision tower's settings, with their names in the image and video processors.
_SIZES = {
    "spatial_merge_size": "merge_size",
    "temporal_patch_size": "temporal_patch_size",
    "patch_size": "patch_size",
}
#: Some image processors call a tile a patch. No tower's patch is this large.
_TILE = 99


def disagreements(config: Any, processor: Any, tokens: Mapping[str, Sequence[str]]) -> list[str]:
    """`tokens` has, for each of the config's ids, the tokens that it may stand for."""
    found = [*_of_ids(config, processor.tokenizer, tokens), *_of_sizes(config, processor)]
    return list(dict.fromkeys(found))


def _of_ids(config: Any, tokenizer: Any, tokens: Mapping[str, Sequence[str]]) -> Iterator[str]:
    vocabulary = tokenizer.get_vocab()
    for name, spellings in tokens.items():
        given = vars(config).get(name)
        ids = {token: vocabulary[token] for token in spellings if token in vocabulary}
        if type(given) is int and ids and given not in ids.values():
            token, id = next(iter(ids.items()))
            yield f"{name} is {given} in {building.CONFIG}, but the tokenizer has {token} at {id}"


def _of_sizes(config: Any, processor: Any) -> Iterator[str]:
    towers = (getattr(part, "vision_config", None) for part in building.configs_in(config))
    for tower in filter(None, towers):
        for kind in ("image", "video"):
            part = getattr(processor, f"{kind}_processor", None)
            for ours, theirs in _SIZES.items():
                one, other = getattr(tower, ours, None), getattr(part, theirs, None)
                if type(one) is int and type(other) is int and one != other < _TILE:
                    yield (
                        f"vision_config.{ours} is {one} in {building.CONFIG}, but the {kind} "
                        f"processor's {theirs} is {other}"
                    )
