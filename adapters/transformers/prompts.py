"""What two real models make of a prompt: Qwen2.5-Omni's embeddings, and Gemma 3's mask.

Both are worked out in the middle of `forward`, so each model is run up to the layer that gets them.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers.supplies import blocks_graphs, copies
from portproof.adapters.signals import CannotCheck
from portproof.adapters.transformers import BACKEND
from portproof.adapters.transformers import _narrow as narrow

_STOPS_THE_MODEL = blocks_graphs(
    "the adapter builds the model's inputs from values on the CPU, and stops it part of the way"
)


class _Reached(Exception):
    """Carries a layer's argument out of the forward pass."""


def _given_to(layer: Any, name: str, run: Callable[[], Any]) -> Any:
    """The keyword argument that the layer gets during `run`."""

    def stop(module: Any, args: Any, kwargs: Any) -> None:
        raise _Reached(kwargs)

    with layer.register_forward_pre_hook(stop, with_kwargs=True):
        try:
            run()
        except _Reached as reached:
            if name in reached.args[0]:
                return reached.args[0][name]
    raise CannotCheck(f"{type(layer).__name__} was not called with {name}")


def _part(model: Any, ending: str) -> Any:
    """The first submodule whose class's name ends so. Releases nest them differently."""
    for module in model.modules():
        if type(module).__name__.endswith(ending):
            return module
    raise CannotCheck(f"{type(model).__name__} has no part named *{ending}")


@BACKEND.entry(
    "image_attention_mask",
    "gemma3",
    "transformers:Gemma3ForConditionalGeneration",
    absent="<4.50",
    arrays="torch",
    supplies=copies("the adapter makes token ids of the flags") | _STOPS_THE_MODEL,
)
def _gemma3_mask(gemma3: Any, device: str) -> Function:
    import torch

    @functools.cache
    def with_one_layer(window: int | None) -> Any:
        config = resolve("transformers:Gemma3Config")(
            vision_config={**narrow.LAYERS, "image_size": 16, "patch_size": 1},
            text_config={
                **narrow.TEXT,
                "head_dim": narrow.WIDTH,
                "sliding_window": window or 1024,
                "sliding_window_pattern": 2 if window else 1,
                "layer_types": ["sliding_attention" if window else "full_attention"],
            },
            attn_implementation="eager",
        )
        return narrow.build(gemma3, config, device)

    def image_attention_mask(is_image: Any, sliding_window: int | None) -> Any:
        model, types = with_one_layer(sliding_window), is_image.long()
        prompt = {"input_ids": types, "attention_mask": torch.ones_like(types)}
        run = functools.partial(model, **prompt, token_type_ids=types, use_cache=False)
        # Eager attention adds the mask to its logits, so 0 is what lets a key through.
        added = _given_to(_part(model, "Gemma3Attention"), "attention_mask", run)
        return added[:, 0, :, : types.shape[1]] == 0

    return image_attention_mask


@BACKEND.entry(
    "merge_multimodal",
    "qwen-omni",
    "transformers:Qwen2_5OmniThinkerForConditionalGeneration",
    absent="<4.52",
    arrays="torch",
    supplies=_STOPS_THE_MODEL,
    note="the encoders hand back the case's rows; all that follows them is upstream's",
)
def _qwen_omni_merge(thinker: Any, device: str) -> Function:
    import torch
    import transformers

    config = transformers.Qwen2_5OmniThinkerConfig(
        audio_config={**narrow.AUDIO, "output_dim": 4},
        vision_config={"depth": 1, "hidden_size": 4, "num_heads": 1, "out_hidden_size": 4},
        text_config=dict(narrow.TEXT),
        image_token_index=1,
        video_token_index=2,
        audio_token_index=3,
    )
    config.vision_config.spatial_merge_size = 1
    model = narrow.build(thinker, config, device)
    output = resolve("transformers.modeling_outputs:BaseModelOutputWithPooling")
    bare = transformers.__version__.startswith("4.")
    # The encoders hand back the rows that they are given. All between and after them is real.
    _part(model, "VisionEncoder").forward = lambda x, **_: x if bare else output(x, x)
    _part(model, "AudioEncoder").forward = lambda x, **_: output(x.T[::4])

    def merge_multimodal(
        text_embeds: Any, token_types: Any, items: Sequence[Any], item_types: Sequence[int]
    ) -> Any:
        media: dict[str, Any] = {}
        for kind in set(item_types):
            rows = [item for item, t in zip(items, item_types, strict=True) if t == kind]
            if kind == 3:
                # The audio encoder makes a row of every four frames.
                frames = torch.cat(rows).repeat_interleave(4, dim=0).T[None]
                everything = torch.ones_like(frames[:, 0], dtype=torch.long)
                media |= {"input_features": frames, "feature_attention_mask": everything}
            else:
                grids = torch.tensor([[1, 1, len(item)] for item in rows], device=device)
                media["pixel_values" if kind == 1 else "pixel_values_videos"] = torch.cat(rows)
                media["image_grid_thw" if kind == 1 else "video_grid_thw"] = grids
        ids = token_types.long()
        positions = torch.zeros_like(ids).expand(3, -1, -1)
        run = functools.partial(
            model, ids, inputs_embeds=text_embeds, position_ids=positions, **media
        )
        return _given_to(_part(model, "TextModel"), "inputs_embeds", run)

    return merge_multimodal
