"""A model's tiny checkpoint in transformers: its loaders, its processor and its `generate`."""

from __future__ import annotations

import functools
import importlib.util
import inspect
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from portproof.adapters.backend import MAIN, Function, resolve
from portproof.adapters.huggingface import AXES, Modality, building, chats, prompting
from portproof.adapters.huggingface.chats import Messages, Part
from portproof.adapters.signals import CannotCheck, NotOffered
from portproof.adapters.transformers import BACKEND, models

Answer = tuple[list[int], list[float]]
_TEMPLATE = "ProcessorMixin.apply_chat_template"
#: Their processors refuse a batch in which only some requests have a clip.
_ONE_CLIP_EACH = (
    "audioflamingo3",
    "fun_asr_nano",
    "glmasr",
    "musicflamingo",
    "nemo_speechlm",
    "omniasr",
    "qwen3_asr",
)
#: The families whose own `generate` cannot be asked for plain greedy decoding, with the reason.
_NOT_GENERATED = {"molmo3": "its generate masks logits by the released ids of its pointing tokens"}
#: What transformers reads each kind of file with.
_READERS = {"video": ("av",), "audio": ("soundfile", "soxr")}


class Engine:
    def __init__(self, folder: str, device: str) -> None:
        self.folder, self.device = folder, device
        self.processor = resolve("transformers:AutoProcessor").from_pretrained(folder)
        self.model = functools.cache(self._model)

    def inputs(self, requests: Sequence[Messages]) -> dict[str, Any]:
        served = models.current.model.engine_args.get("mm_processor_kwargs", {})
        return prompting.inputs(self.processor, chats.with_parts(list(requests), _loaded), **served)

    def prompt_ids(self, messages: Messages) -> Any:
        return self.inputs([messages])["input_ids"][0]

    def values(self, modality: Modality, path: str) -> Any:
        return prompting.values(
            self.inputs([chats.alone({"type": modality, "path": path})]), modality
        )

    def generate(
        self, requests: Sequence[Messages], new_tokens: int, dtype: str = "float32", **how: Any
    ) -> list[Answer]:
        found = self._generated(requests, new_tokens, dtype, output_logits=True, **how)
        ids = found.sequences[:, -len(found.logits) :]
        table = resolve("torch:stack")(found.logits, 1).float().log_softmax(-1)
        logprobs = table.gather(2, ids[..., None])[..., 0]
        return list(zip(ids.tolist(), logprobs.tolist(), strict=True))

    def speculative(
        self, requests: Sequence[Messages], new_tokens: int, draft_tokens: int
    ) -> list[Answer]:
        return self.generate(requests, new_tokens, prompt_lookup_num_tokens=draft_tokens)

    def bfloat16(self, requests: Sequence[Messages], new_tokens: int) -> list[Answer]:
        return self.generate(requests, new_tokens, "bfloat16")

    def graphs(self, requests: Sequence[Messages], new_tokens: int) -> list[Answer]:
        """With a static cache on a GPU, `generate` compiles its decode step into CUDA graphs."""
        return self.generate(requests, new_tokens, cache_implementation="static")

    def beams(self, messages: Messages, new_tokens: int, width: int) -> list[Any]:
        how = {"num_beams": width, "num_return_sequences": width, "length_penalty": 0.0}
        found = self._generated([messages], new_tokens, "float32", output_scores=True, **how)
        ids = found.sequences[:, -new_tokens:].tolist()
        return list(zip(ids, found.sequences_scores.tolist(), strict=True))

    def _generated(
        self, requests: Sequence[Messages], new_tokens: int, dtype: str, **how: Any
    ) -> Any:
        model = self.model(dtype)
        return model.generate(
            **prompting.placed(self.inputs(requests), model),
            max_new_tokens=new_tokens,
            do_sample=False,
            eos_token_id=None,
            return_dict_in_generate=True,
            **how,
        )

    def _model(self, dtype: str) -> Any:
        """As a user loads it, with the default attention and not the reference's."""
        config = resolve("transformers:AutoConfig").from_pretrained(self.folder)
        cls = resolve(f"transformers:{config.architectures[0]}")
        return cls.from_pretrained(self.folder, dtype=resolve(f"torch:{dtype}")).to(self.device)


def _loaded(part: Part) -> Part:
    """transformers reads pictures and clips from their paths. For a video it would want
    torchcodec, and so a system's FFmpeg, unless it is told to use PyAV."""
    for name in _READERS.get(part["type"], ()):
        if importlib.util.find_spec(name) is None:
            raise CannotCheck(f"transformers needs the package {name} to read {part['type']}")
    if part["type"] != "video":
        return part
    frames, metadata = resolve("transformers.video_utils:load_video")(part["path"], backend="pyav")
    return {"type": "video", "video": frames, "metadata": metadata}


@functools.lru_cache(maxsize=1)
def _engine_of(folder: str, device: str) -> Engine:
    building.quieten()
    if "processor_kwargs" not in inspect.signature(resolve(f"transformers:{_TEMPLATE}")).parameters:
        raise NotOffered(f"transformers {building.version()} is too old for a tiny checkpoint")
    model_type = json.loads(Path(folder, building.CONFIG).read_bytes())["model_type"]
    resolve("transformers.utils.logging:disable_progress_bar")()
    if model_type not in building.processor_names():
        raise NotOffered(f"transformers {building.version()} has no processor for {model_type}")
    if device == "cuda":  # Convolutions would otherwise be in TF32, and not in float32.
        resolve("torch.backends:cudnn").allow_tf32 = False
    return Engine(folder, device)


def _load(method: str, arguments: Sequence[Any], symbol: Any, device: str) -> Function:
    why = _NOT_GENERATED.get(models.current.model.model_type)
    if why and method not in ("prompt_ids", "values"):
        raise NotOffered(why)
    engine = _engine_of(models.current.checkpoint, device)
    return functools.partial(getattr(engine, method), *arguments)


def _declines(arguments: Mapping[str, Any]) -> str | None:
    """The batches that a family's own code says it does not take."""
    family, requests = models.current.model.model_type, arguments.get("requests", ())
    clips = {len(list(chats.parts(messages))) for messages in requests}
    kinds = set(chats.kinds(requests)) if len(requests) > 1 else set()
    if len(clips) > 1 and family in _ONE_CLIP_EACH:
        return "its processor takes one clip for each text in a batch"
    if family == "nemotron_h_omni" and "video" in kinds:
        return "its processor takes a video only in a batch of one"
    if family in ("molmo2", "smolvlm") and kinds >= {"image", "video"}:
        return "it takes images or videos in a call, and not both"
    return None


def _declare(op: str, symbol: str, method: str, *arguments: Any, facet: str = MAIN) -> None:
    register = BACKEND.entry(
        op,
        "default",
        f"transformers:{symbol}",
        facet=facet,
        arrays="torch",
        timed=False,
        unsupported=_declines,
    )
    register(functools.partial(_load, method, arguments))


_declare("prompt_ids", _TEMPLATE, "prompt_ids")
for _modality in AXES:
    _declare(f"{_modality}_values", _TEMPLATE, "values", _modality)
for _facet in (MAIN, "speculative", "beams", "bfloat16", "graphs"):
    _declare("generate", "GenerationMixin.generate", _facet or "generate", facet=_facet)
