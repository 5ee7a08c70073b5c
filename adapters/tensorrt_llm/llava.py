"""The rows that TensorRT-LLM makes of an image's tiles, for LLaVA-NeXT and LLaVA-OneVision."""

from __future__ import annotations

from functools import partial
from typing import Any

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers.stand_in import ABSENT, StandIn, partly
from portproof.adapters.tensorrt_llm import BACKEND, OUTSIDE_1_0_TO_1_2
from portproof.adapters.tensorrt_llm._upstream import RUNNER, require_release_1_0

ENCODER = "tensorrt_llm._torch.models.modeling_llava_next:LlavaNextVisionModel"
NO_TOWER = (
    "upstream's own code lays out the rows; a stand-in for the vision tower gives each tile's"
)
_NO_TOWER: dict[str, Any] = {"limit": 6_000, "timed": False, "note": NO_TOWER}


def encoder(config: Any) -> Function:
    """The PyTorch backend's encoder. It takes each request's `multimodal_data`, and counts rows."""
    import torch

    require_release_1_0()
    patches = (config.vision_config.image_size // config.vision_config.patch_size) ** 2

    def tower(tiles: Any, output_hidden_states: bool) -> StandIn:
        return StandIn(hidden_states=[torch.zeros(len(tiles), 1 + patches, 1)] * 2)

    model = partly(
        resolve(ENCODER),
        pretrained_config=config,
        use_hf_vision_tower=True,
        vision_tower=tower,
        mm_projector=lambda rows: rows,
        image_newline=torch.zeros(1),
        vision_feature_select_strategy=config.vision_feature_select_strategy,
    )
    request = resolve("tensorrt_llm.inputs.multimodal:MultimodalParams")
    return lambda data: sum(map(len, model.forward([request(multimodal_data=d) for d in data])))


def _published(family: str) -> Any:
    """The class's defaults have the released models' tiles, patches and canvases."""
    return resolve("transformers:AutoConfig").for_model(family)


def _processed(config: Any, height: int, width: int) -> dict[str, Any]:
    """What the Hugging Face processor makes of an image, with tiles of one pixel."""
    import torch

    count = resolve("transformers.models.llava_next.modeling_llava_next:image_size_to_num_patches")
    tiles = count((height, width), config.image_grid_pinpoints, config.vision_config.image_size)
    return {
        "pixel_values": torch.zeros(1, tiles, 1, 1, 1),
        "image_sizes": torch.tensor([[height, width]]),
    }


@BACKEND.entry(
    "llava_next_image_tokens", "encoder", f"{ENCODER}.forward", absent="!=1.0.*", **_NO_TOWER
)
def _in_pytorch(forward: Function, device: str) -> Function:
    config = _published("llava_next")
    rows = encoder(config)
    return lambda height, width: rows([{"image": _processed(config, height, width)}])


def _in_the_runner(family: str, preprocess: Function, device: str) -> Function:
    """The runner is given the processor's output, so the order of the sides is its own choice."""
    import torch

    config = _published(family)
    patches = (config.vision_config.image_size // config.vision_config.patch_size) ** 2

    class NoText:
        add_bos_token = False

        def encode(self, text: str) -> list[int]:
            return []

        def __call__(self, text: Any, **options: Any) -> StandIn:
            return StandIn(input_ids=torch.zeros(1, 0, dtype=torch.long))

    runner = partly(
        resolve(RUNNER),
        model_type=family,
        session="cpp_llm_only",
        args=StandIn(batch_size=1, video_path=None),
        model_config=StandIn(vocab_size=1),
        tokenizer=NoText(),
        image_newlines={"image_newline": torch.zeros(1)},
        get_visual_features=lambda tiles, others: (torch.zeros(len(tiles), patches, 1), None),
        num_frames=ABSENT,
        decoder_llm=True,
        ptuning_setup=lambda *arguments: None,
    )

    def count(height: int, width: int) -> int:
        ids, *_ = preprocess(runner, [""], [""], _processed(config, height, width), {}, {})
        return int(ids.numel())

    return count


for _family in ("llava_next", "llava_onevision"):
    BACKEND.entry(
        f"{_family}_image_tokens",
        "engine-runner",
        f"{RUNNER}.preprocess",
        absent=OUTSIDE_1_0_TO_1_2,
        **_NO_TOWER,
    )(partial(_in_the_runner, _family))
