"""How TensorRT-LLM makes room in a Llama 4 prompt for images that were encoded elsewhere."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers.stand_in import StandIn, partly
from portproof.adapters.tensorrt_llm import BACKEND
from portproof.adapters.tensorrt_llm._upstream import require_release_1_0

_PROCESSOR = "tensorrt_llm._torch.models.modeling_llama:Llama4InputProcessor"
_MARKER = "<|image|>"
#: More than any id of the op.
_VOCABULARY = 2**31


def _beyond_llama4(arguments: Mapping[str, Any]) -> str | None:
    if arguments["wrapper"] is not None or len(set(arguments["pad_ids"])) > 1:
        return "it has one kind of item, with a bare marker"
    if len(arguments["token_ids"]) == sum(arguments["counts"]) == 1:
        return "it never meets a prompt of one token: an image takes at least 144"
    return None


@BACKEND.entry(
    "expand_placeholders",
    "llama4-embeddings",
    f"{_PROCESSOR}.attach_multimodal_embeddings",
    absent="!=1.0.*",
    unsupported=_beyond_llama4,
    supplies={"leaves-inputs-unchanged": "the adapter spells the ids out as text"},
    timed=False,
    note="upstream works on text, so the adapter spells each id as its number",
)
def _attach(attach: Function, device: str) -> Function:
    import torch

    require_release_1_0()
    sampling = resolve("tensorrt_llm:SamplingParams")()

    def tokenizer(text: str, **options: Any) -> StandIn:
        return StandIn(input_ids=torch.tensor([list(map(int, text.split()))]))

    def expand_placeholders(
        token_ids: Sequence[int], pad_ids: Sequence[int], counts: Sequence[int], wrapper: None
    ) -> Any:
        pad = pad_ids[0]
        processor = partly(
            resolve(_PROCESSOR),
            tokenizer=tokenizer,
            model_config=StandIn(text_config=StandIn(hidden_size=1)),
            vocab_size=_VOCABULARY,
            fake_image_token=_MARKER,
            image_token=f"{pad} ",
            image_token_index=pad,
        )
        text = "".join(_MARKER if id == pad else f"{id} " for id in token_ids)
        plain: dict[str, Any] = {"image_special_tokens": [], "image_special_token_offsets": []}
        images = [{"mm_embeddings": torch.full((n, 1), i), **plain} for i, n in enumerate(counts)]
        listed, more = attach(processor, {"prompt": text}, {"image": images}, sampling)
        # The model puts these rows, each of which holds its item's number, in the marked places.
        ids, items = torch.tensor(listed), more["multimodal_data"]["multimodal_embedding"][:, 0]
        (places,) = torch.where(ids > _VOCABULARY)
        own = (places[items == item].tolist() for item in range(len(counts)))
        return ids.index_fill(0, places, pad), [(each[0], each[-1] + 1) for each in own]

    return expand_placeholders
