"""Shrinks any config by rule, and keeps what bears on the steps: patches, merges and rope sections.

A part is a mapping in the config with a width, such as the text model or the vision tower. It keeps
two heads of the size that it had, and the shortest run of layers that has every kind.
"""

from __future__ import annotations

import copy
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

Part = dict[str, Any]

HEADS, FFN, EXPERTS = 2, 128, 8
#: Short enough for the prompts that are checked to cross it.
WINDOW = 48

_WIDTHS = ("embed_dim", "hidden_size", "d_model", "hidden_dim")
_HEADS = re.compile(
    r"(\w+_)?(num_attention_heads|attention_heads)|num_heads|n_heads|linear_num_heads"
)
_KEY_HEADS = re.compile(r"(\w+_)?num_(global_)?(key_value_heads|attention_groups)")
_DEPTHS = re.compile(
    r"(conf_)?num_hidden_layers|depth|(en|de)coder_layers|num_layers|n_layers|num_blocks"
)
_FFNS = re.compile(r"\w*(intermediate_size(_mlp)?|ffn_dim|mlp_dim|moe_hidden_size|expert_dim)")
_EXPERTS = re.compile(r"(moe_)?num(_local)?_experts|n_routed_experts")
_CHOSEN = re.compile(r"num_experts_per_tok(en)?|moe_k|moe_top_?k|top_k_experts")
#: Names of widths that may repeat another part's.
_REPEATS = re.compile(r"\w*(hidden_size|_dim|_input_size|embedding_size)")
_OF_MERGED_PATCHES = ("out_hidden_size", "merged_hidden_size")
_OF_TEXT = re.compile(r"out|text|proj|embed")
_NEVER_A_WIDTH = re.compile(r"\w*(head_dim|patch_dim|input_dim|kernel_dim|rotary_dim)")
#: Lists of the layers that are of one kind.
_MEMBERS = re.compile(r"full_attn_idxs|moe_layers|(rope_scaling|cross_attention)_layers")
_SPARSE_MEMBERS = ("fullatt_block_indexes", "global_attn_indexes")
#: The layers of a tower whose outputs are used.
_TAPS = re.compile(
    r"deepstack_visual_indexes|vision_feature_layer|intermediate_layers_indices|insert_layer_id"
    r"|vit_layers|cat_hidden_layers"
)
#: The settings in which some layers differ from the rest, by layer.
_PER_LAYER = "per_layer_config"
_DENSE_FIRST = ("first_k_dense_replace", "num_dense_layers")
_WINDOWS = ("sliding_window", "sliding_window_size", "attention_chunk_size", "floor_scale")


def shrunk(config: Mapping[str, Any], text: Mapping[str, Any]) -> Part:
    """`text` is the text model's part of `config`."""
    small = copy.deepcopy(dict(config))
    parts = list(parts_of(small))
    is_text = [part == text for part in parts]
    tapped = sum(map(_retap, parts))
    before = [dict(part) for part in parts]
    widths: list[tuple[int, int, bool]] = []
    for part, of_text in zip(parts, is_text, strict=True):
        _shorten(part, 3 if tapped else 2)
        _thin(part)
        if changed := _narrow(part):
            widths.append((*changed, of_text))
        for name in _WINDOWS if of_text else ():
            if _is_count(part.get(name)):
                part[name] = min(part[name], WINDOW)
    for part, was in zip(parts, before, strict=True):
        _follow(part, was, widths)
    return small


def parts_of(config: Part) -> Iterator[Part]:
    """A config, and the mappings in it at any depth."""
    yield config
    for value in config.values():
        if isinstance(value, dict):
            yield from parts_of(value)


def _is_count(value: Any) -> bool:
    return type(value) is int and value > 0


def _named(part: Part, pattern: re.Pattern[str]) -> list[str]:
    return [name for name, value in part.items() if pattern.fullmatch(str(name)) and value]


def _cap(part: Part, pattern: re.Pattern[str], most: int) -> None:
    for name in _named(part, pattern):
        value = part[name]
        if _is_count(value):
            part[name] = min(value, most)
        elif isinstance(value, (list, tuple)):
            part[name] = [min(one, most) for one in value]


def _retap(part: Part) -> bool:
    """Taps move to the first layers. Those that count from the end move to the last."""
    moved = False
    for name in _named(part, _TAPS):
        taps = part[name]
        if isinstance(taps, (list, tuple)):
            kept = taps[:2] if name.startswith("deepstack") else taps[:3]
            order = sorted(kept)
            part[name] = [order.index(tap) - (len(kept) if tap < 0 else 0) for tap in kept]
            moved = True
        elif taps > 0:
            part[name], moved = 1, True
    return moved


def _shorten(part: Part, least: int) -> None:
    if blocks := part.get("layers_block_type"):  # Its length is the depth.
        part["layers_block_type"] = blocks[: 1 + max(map(blocks.index, blocks))]
    for name in _named(part, _DEPTHS):
        depth = part[name]
        if not _is_count(depth) or (depth <= 4 and "depths" in part):
            continue
        for sparse in filter(part.get, _SPARSE_MEMBERS):
            part[sparse] = [1]
        for dense in filter(part.get, _DENSE_FIRST):
            part[dense] = 1
        members = _named(part, _MEMBERS)
        lists = [
            key
            for key, value in part.items()
            if (depth > 4 or "layer" in key)
            and isinstance(value, (list, tuple))
            and len(value) == depth
            and key not in members
        ]
        own = part.get(_PER_LAYER) or {}
        kinds = [
            repr([part[key][layer] for key in lists] + [layer in part[key] for key in members])
            for layer in range(depth)
        ]
        kept = min(depth, max(least, 1 + max(map(kinds.index, kinds))))
        part[name] = kept
        part.update({key: list(part[key][:kept]) for key in lists})
        part.update({key: [layer for layer in part[key] if layer < kept] for key in members})
        for layer in [layer for layer in own if int(layer) >= kept]:
            del own[layer]


def _thin(part: Part) -> None:
    _cap(part, _FFNS, FFN)
    _cap(part, _EXPERTS, EXPERTS)
    _cap(part, _CHOSEN, 2)
    if _is_count(part.get("n_group")):
        part["n_group"] = min(part["n_group"], 2)
        part["topk_group"] = 1
    if part.get("mamba_num_heads"):
        part.update(mamba_num_heads=HEADS, n_groups=1)
    if keys := part.get("linear_num_key_heads"):
        part["linear_num_value_heads"] = min(2, part["linear_num_value_heads"] // keys)
        part["linear_num_key_heads"] = 1


def _narrow(part: Part) -> tuple[int, int] | None:
    """The part's width before and after."""
    name = next((name for name in _WIDTHS if _is_count(part.get(name))), None)
    counts = [key for key in _named(part, _HEADS) if _is_count(part[key])]
    if name is None or not counts:
        return None
    width, heads = part[name], part.get("num_attention_heads") or part[counts[0]]
    if heads <= HEADS:
        return None
    size = part.get("head_dim") or part.get("v_head_dim")
    if width % heads == 0 and size in (None, width // heads):
        part[name] = HEADS * width // heads
    else:  # A width that was not the heads' together stays so.
        part[name] = FFN if HEADS * (size or 0) != FFN else 3 * FFN // 2
    for settings in (part, *(part.get(_PER_LAYER) or {}).values()):
        queries = settings.get("num_attention_heads", heads)
        for key in _named(settings, _KEY_HEADS):
            settings[key] = HEADS if settings[key] >= queries else 1
        _cap(settings, _HEADS, HEADS)
    return width, part[name]


def _follow(part: Part, was: Part, widths: Sequence[tuple[int, int, bool]]) -> None:
    """A width that repeated another part's goes on repeating it."""
    for name in _named(part, _REPEATS):
        if part[name] != was[name] or _NEVER_A_WIDTH.fullmatch(name):
            continue
        prefers_text = name in _WIDTHS or bool(_OF_TEXT.search(name))
        found = [(is_text != prefers_text, new) for old, new, is_text in widths if old == was[name]]
        merged = [(True, 4 * new) for old, new, is_text in widths if 4 * old == was[name]]
        found = found or (merged if name in _OF_MERGED_PATCHES else [])
        if found and not (name in _WIDTHS and _is_own(part, name)):
            part[name] = min(found)[1]


def _is_own(part: Part, name: str) -> bool:
    """Whether this is the width of a part whose heads were few enough already."""
    first = next(width for width in _WIDTHS if _is_count(part.get(width)))
    return name == first and bool(_named(part, _HEADS))
