"""From messages and files to a model's inputs, with at most one fault."""

from __future__ import annotations

import copy
from typing import Any
from unittest import mock

import numpy as np
import soundfile
import soxr
import torch
from PIL import Image, ImageOps
from transformers.video_utils import load_video

Messages = list[dict[str, Any]]
_IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}


class Frontend:
    def __init__(self, processor: Any, fault: str) -> None:
        self.processor, self.fault = processor, fault

    def inputs(self, messages: Messages) -> dict[str, Any]:
        fault = self.fault
        messages = copy.deepcopy(messages[-1:] if fault == "earlier_turns_dropped" else messages)
        text = self.processor.apply_chat_template(
            messages, add_generation_prompt=fault != "no_generation_prompt"
        )
        if fault == "no_wrappers":
            text = text.replace("<|vision_start|>", "").replace("<|vision_end|>", "")
        bos = self.processor.tokenizer.bos_token
        given: dict[str, Any] = {"add_special_tokens": not (bos and text.startswith(bos))}
        if images := self._paths(messages, "image"):
            given["images"] = list(map(self._image, images))
            given.update(_IMAGENET if fault == "imagenet_mean" else {})
        if videos := self._paths(messages, "video"):
            frames, metadata = zip(*map(self._video, videos), strict=True)
            given.update(videos=list(frames), video_metadata=list(metadata))
        if clips := self._paths(messages, "audio"):
            given.update(audio=list(map(self._audio, clips)), sampling_rate=16_000)
        window = torch.hann_window
        periodic = fault != "symmetric_window"
        with mock.patch("torch.hann_window", lambda n, **k: window(n, periodic, **k)):
            return dict(self.processor(text=[text], return_tensors="pt", **given))

    def _paths(self, messages: Messages, kind: str) -> list[str]:
        paths = [p["path"] for message in messages for p in message["content"] if p["type"] == kind]
        return paths[:1] * len(paths) if self.fault == "only_the_first_item" else paths

    def _image(self, path: str) -> Any:
        image: Any = Image.open(path)
        image = image if self.fault == "exif_ignored" else ImageOps.exif_transpose(image)
        pixels = np.asarray(image.convert("RGB"))
        if self.fault == "linear_light":
            pixels = _linear(pixels)
        if self.fault == "blue_and_red_swapped":
            pixels = pixels[..., ::-1]
        return self._resized(Image.fromarray(pixels))

    def _resized(self, image: Any) -> Any:
        """Qwen's grid. A right resize is left to the processor."""
        to_whole = int if self.fault == "size_rounded_down" else round
        width, height = (28 * max(2, to_whole(side / 28)) for side in image.size)
        if self.fault == "size_rounded_down":
            return image.resize((width, height), Image.Resampling.BICUBIC)
        if self.fault == "bilinear":
            return image.resize((width, height), Image.Resampling.BILINEAR)
        if self.fault == "letterboxed":
            return ImageOps.pad(image, (width, height))
        if self.fault in ("no_antialiasing", "float_resize"):
            planes = torch.tensor(np.asarray(image)).permute(2, 0, 1)[None].float()
            planes = torch.nn.functional.interpolate(
                planes, (height, width), mode="bicubic", antialias=self.fault == "float_resize"
            )
            return Image.fromarray(planes[0].permute(1, 2, 0).round().clamp(0, 255).byte().numpy())
        return image

    def _video(self, path: str) -> tuple[Any, Any]:
        frames, metadata = load_video(path, backend="pyav")
        if self.fault == "video_taken_as_24_fps":
            metadata.fps = 24
        return _linear(frames) if self.fault == "linear_light_in_video" else frames, metadata

    def _audio(self, path: str) -> Any:
        channels, rate = soundfile.read(path, dtype="float32", always_2d=True)
        samples = channels.mean(1)
        if self.fault == "stereo_interleaved":
            samples = channels.reshape(-1)
        if self.fault == "left_channel_only":
            samples = channels[:, 0].copy()
        if self.fault == "samples_unscaled":
            samples = samples * 32768
        if self.fault == "linear_resampling":
            times = np.arange(len(samples) * 16_000 // rate) * rate / 16_000
            samples = np.interp(times, np.arange(len(samples)), samples).astype(np.float32)
        elif rate != 16_000 and self.fault != "not_resampled":
            samples = soxr.resample(samples, rate, 16_000)
        return samples[: len(samples) // 160 * 160] if self.fault == "last_hop_dropped" else samples


def _linear(pixels: Any) -> Any:
    return (255 * (pixels / 255) ** 2.2).round().astype(np.uint8)
