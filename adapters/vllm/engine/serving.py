"""One engine, asked through `vllm.LLM`. This runs in the engine's own process."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import torch
import vllm

from portproof.adapters.backend import resolve
from portproof.adapters.huggingface import Model
from portproof.adapters.huggingface.building import CONFIG, merged
from portproof.adapters.huggingface.chats import as_openai
from portproof.adapters.signals import CannotCheck, Fault
from portproof.adapters.vllm._served import architecture
from portproof.adapters.vllm.engine.families import BY_TRANSFORMERS

Messages = Sequence[Mapping[str, Any]]
Answer = tuple[list[int], list[float]]

#: The longest prompt that an engine is started for, unless its model's limit is less.
_CONTEXT = 16_384
#: The most tokens in a step, as `vllm.LLM` has it on most GPUs.
_STEP = 8192
#: Steps without a new token, beyond those that prefilling can take, before a request is given up.
_PATIENCE = 200
_MOST_ITEMS = 4
#: An item that may not be cut takes more tokens than it has rows: its markers, and its rows' ends.
_AROUND_AN_ITEM = 16
#: vLLM's wrappers around a model's code in transformers.
_GENERIC = [
    f"TransformersMultiModal{kind}"
    for kind in ("ForCausalLM", "MoEForCausalLM", "ForTranscription")
]
_VALUES = {
    "image": ("pixel_values", "pixel_values_flat", "image_patches"),
    "video": ("pixel_values_videos", "pixel_values_flat_video", "video_pixel_values"),
    "audio": ("input_features", "input_audio_features", "input_features_padded", "input_values"),
}


class Engine:
    def __init__(self, folder: str, arguments: Mapping[str, Any]) -> None:
        # Warming up would process the largest item of each kind, only to save a request's time.
        with mock.patch.object(resolve("vllm.renderers:BaseRenderer"), "warmup"):
            self.llm = vllm.LLM(folder, **merged(_usual(folder, arguments), arguments))
        self._step, self.llm.llm_engine.step = self.llm.llm_engine.step, self._watched_step
        self._idle = 0

    def about(self) -> dict[str, Any]:
        """Its dtype, the most items of each modality in a request, and the least budget of tokens
        for a step that holds any one item."""
        config = self.llm.llm_engine.vllm_config
        least = config.scheduler_config.max_num_seqs
        if config.scheduler_config.disable_chunked_mm_input:
            rows = max(self._budget().mm_max_toks_per_item.values())
            least = rows + rows // 8 + _AROUND_AN_ITEM
        if not config.scheduler_config.enable_chunked_prefill:
            least = max(least, config.model_config.max_model_len)
        return {
            "dtype": str(config.model_config.dtype).removeprefix("torch."),
            "limits": dict(self.llm.renderer.get_mm_processor().info.allowed_mm_limits),
            "least_step": least,
        }

    def _budget(self) -> Any:
        return resolve("vllm.multimodal.encoder_budget:MultiModalBudget")(
            self.llm.llm_engine.vllm_config, resolve("vllm.multimodal:MULTIMODAL_REGISTRY")
        )

    def prompt_ids(self, messages: Messages) -> list[int]:
        return list(_decoders(self._rendered(messages))["prompt_token_ids"])

    def values(self, modality: str, path: str) -> Any:
        messages = [{"role": "user", "content": [{"type": modality, "path": path}]}]
        rendered = self._rendered(messages)
        (item,) = rendered.get("encoder_prompt", rendered)["mm_kwargs"][modality]
        name = next(filter(item.__contains__, _VALUES[modality]), None)
        if name is None:
            raise CannotCheck(f"none of the encoder's inputs is known by name: {', '.join(item)}")
        data = item[name].data
        if (grids := name.replace("pixel_values", "tgt_sizes")) != name and grids in item:
            data = _packed(data, item[grids].data)
        data = torch.stack(data) if isinstance(data, list) else data
        if data.dtype == torch.uint8:
            data = self._normalised(messages, data)
        return data.float().numpy()

    def _normalised(self, messages: Messages, pixels: Any) -> Any:
        """Many models get bytes, and normalise them on the device. That layer is listened to."""
        heard: list[Any] = []

        def hear(layer: Any, given: Any, made: Any) -> None:
            heard.extend([(given[0].cpu(), made.cpu())] if given[0].dtype == torch.uint8 else [])

        def listen(model: Any) -> list[Any]:
            layers = [one for one in model.modules() if type(one).__name__.endswith("InputNorm")]
            return [one.register_forward_hook(hear) for one in layers]

        (hooks,) = self.llm.apply_model(listen)
        self.rounds([[messages]], 1)
        for hook in hooks:
            hook.remove()
        if sum(given.numel() for given, _ in heard) == pixels.numel():
            given, made = (torch.cat(each) for each in zip(*heard, strict=True))
            for lay_out in (torch.reshape, _from_patches):
                if torch.equal(lay_out(given, pixels.shape), pixels):
                    return lay_out(made, pixels.shape)
        raise CannotCheck("the model was not seen to normalise its pixels, which are bytes")

    def rounds(self, rounds: Sequence[Sequence[Messages]], new_tokens: int) -> list[list[Answer]]:
        """Each round's requests are served together. The caches start empty, and are then kept."""
        self._forget()
        how = vllm.SamplingParams(
            temperature=0, max_tokens=new_tokens, ignore_eos=True, logprobs=0, detokenize=False
        )
        return [[_answer(output.outputs[0]) for output in self._chat(one, how)] for one in rounds]

    def prompt_logprobs(self, messages: Messages) -> list[float]:
        self._forget()
        how = vllm.SamplingParams(temperature=0, max_tokens=1, prompt_logprobs=0, detokenize=False)
        (output,) = self._chat([messages], how)
        pairs = zip(output.prompt_token_ids[1:], list(output.prompt_logprobs)[1:], strict=True)
        return [float(found[id].logprob) for id, found in pairs]

    def beams(self, messages: Messages, new_tokens: int, width: int) -> list[tuple[Any, float]]:
        how = resolve("vllm.sampling_params:BeamSearchParams")(width, new_tokens, ignore_eos=True)
        self._forget()
        (found,) = self.llm.beam_search([self._prompt(messages)], how)
        return [(one.tokens[-new_tokens:], float(one.cum_logprob)) for one in found.sequences]

    def _chat(self, requests: Sequence[Messages], how: Any) -> Any:
        return self.llm.chat(list(map(as_openai, requests)), how, use_tqdm=False)

    def _rendered(self, messages: Messages) -> Any:
        """What `LLM.chat` would give the engine."""
        self._forget()
        return self.llm._preprocess_chat([as_openai(messages)])[0]

    def _prompt(self, messages: Messages) -> dict[str, Any]:
        """Beam search takes no conversation, but ids and loaded media."""
        how = resolve("vllm.renderers:ChatParams")(
            chat_template_kwargs={"add_generation_prompt": True, "tokenize": False},
            media_io_kwargs=self.llm.model_config.multimodal_config.media_io_kwargs,
        )
        _, prompt = self.llm.renderer.render_messages(as_openai(messages), how)
        if text := prompt.pop("prompt", None):
            encode = self.llm.get_tokenizer().encode
            prompt["prompt_token_ids"] = encode(text, add_special_tokens=False)
        return dict(prompt)

    def _forget(self) -> None:
        self._idle = 0
        self.llm.reset_mm_cache()
        self.llm.llm_engine.reset_encoder_cache()
        self.llm.reset_prefix_cache()

    def _watched_step(self) -> Any:
        """`LLM` steps until every request has ended, which would be for ever if one is stuck."""
        engine, outputs = self.llm.llm_engine, self._step()
        self._idle = 0 if outputs else self._idle + 1
        budget = engine.vllm_config.scheduler_config.max_num_batched_tokens
        if self._idle > _PATIENCE + 2 * self.llm.model_config.max_model_len // budget:
            raise Fault("the request makes no progress")
        return outputs


def _usual(folder: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Settings that suit a tiny model. All others are vLLM's defaults."""
    config = json.loads(Path(folder, CONFIG).read_bytes())
    if config["model_type"] in BY_TRANSFORMERS:
        names, renamed = list(_GENERIC), {}
    else:
        names = [architecture(Model(folder, config["model_type"], {CONFIG: config}))]
        renamed = {} if names[0] in config["architectures"] else {"architectures": names}
    for name in filter((registry := vllm.ModelRegistry).models.__contains__, names):
        # Given the class, the registry does not start a process of its own to inspect it.
        registry.register_model(name, registry.models[name].load_model_cls())
    model = resolve("vllm.config:ModelConfig")(folder, dtype="float32", hf_overrides=renamed)
    context = given.get("max_model_len")
    if not (type(context) is int and context > 0):
        context = min(model.max_model_len, _CONTEXT)
    step = given.get("max_num_batched_tokens") or (context if model.is_mm_prefix_lm else _STEP)
    heads = model.get_total_num_kv_heads() * model.get_head_size()
    token_bytes = 2 * 4 * heads * model.get_total_num_hidden_layers()
    return {
        "dtype": "float32",
        "hf_overrides": renamed,
        "use_tqdm_on_load": False,
        "enforce_eager": True,
        "max_model_len": context,
        "max_num_batched_tokens": step,
        "max_num_seqs": min(16, step),
        "block_size": 16,
        "kv_cache_memory_bytes": 3 * context * token_bytes // 2 + (32 << 20),
        "gpu_memory_utilization": 0.05,
        "skip_mm_profiling": True,
        "limit_mm_per_prompt": dict.fromkeys(_VALUES, _MOST_ITEMS),
        "allowed_local_media_path": "/",
    }


def _from_patches(rows: Any, shape: Any) -> Any:
    """Pixtral cuts a picture into square patches, a row for each, before it normalises them."""
    colours, height, width = shape[-3:]
    side = math.isqrt(rows.shape[-1] // colours)
    patches = rows.reshape(height // side, width // side, colours, side, side)
    return patches.permute(2, 0, 3, 1, 4).reshape(shape)


def _packed(slices: Any, grids: Any) -> Any:
    """MiniCPM-V's slices are rows of patches. vLLM pads them alike, and transformers joins them."""
    pairs = zip(slices, grids, strict=True)
    return torch.cat([one[..., : int(grid.prod()) * one.shape[-2]] for one, grid in pairs], -1)


def _decoders(rendered: Any) -> Any:
    return rendered.get("decoder_prompt", rendered)


def _answer(completion: Any) -> Answer:
    pairs = zip(completion.token_ids, completion.logprobs, strict=True)
    return list(completion.token_ids), [float(found[id].logprob) for id, found in pairs]
