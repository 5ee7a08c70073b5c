"""From messages and files to a model's inputs, with at most one fault."""

from __future__ import annotations

import copy
from pathlib import Path
from typing import Any
from unittest import mock

import av
import numpy as np
import soundfile
import soxr
import torch
import torchaudio
from PIL import Image, ImageOps
from transformers.models.qwen2_vl.image_processing_qwen2_vl import smart_resize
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
        if self.fault == "other_decoders":
            image = _decoded_otherwise(path, image)
        pixels = np.asarray(image.convert("RGB"))
        if self.fault == "linear_light":
            pixels = _linear(pixels)
        if self.fault == "blue_and_red_swapped":
            pixels = pixels[..., ::-1]
        return self._resized(Image.fromarray(pixels))

    def _resized(self, image: Any) -> Any:
        """Qwen's grid. A right resize is left to the processor."""
        height, width = smart_resize(image.height, image.width, max_pixels=2**24)
        if self.fault == "size_rounded_down":
            width, height = (28 * max(2, side // 28) for side in image.size)
        if self.fault in ("size_rounded_down", "pillow_resize"):
            return image.resize((width, height), Image.Resampling.BICUBIC)
        if self.fault == "bilinear":
            return image.resize((width, height), Image.Resampling.BILINEAR)
        if self.fault == "letterboxed":
            return ImageOps.pad(image, (width, height))
        if self.fault in ("no_antialiasing", "float_resize", "hidden"):
            planes = torch.tensor(np.asarray(image)).permute(2, 0, 1)[None].float()
            planes = torch.nn.functional.interpolate(
                planes, (height, width), mode="bicubic", antialias=self.fault != "no_antialiasing"
            )
            return Image.fromarray(planes[0].permute(1, 2, 0).round().clamp(0, 255).byte().numpy())
        return image

    def _video(self, path: str) -> tuple[Any, Any]:
        frames, metadata = load_video(path, backend="pyav")
        if self.fault in ("other_decoders", "hidden"):
            frames = _exact_colours(path)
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
        elif self.fault == "ffmpeg_audio":
            samples = _by_ffmpeg(path)
        elif self.fault == "torchaudio":
            samples = torchaudio.functional.resample(torch.tensor(samples), rate, 16_000).numpy()
        elif rate != 16_000 and self.fault != "not_resampled":
            samples = soxr.resample(samples, rate, 16_000)
        return samples[: len(samples) // 160 * 160] if self.fault == "last_hop_dropped" else samples


def _decoded_otherwise(path: str, image: Any) -> Any:
    """A plain JPEG by FFmpeg, and a transparent picture on white."""
    if Path(path).match("photo-*.jpg"):
        with av.open(path) as container:
            return next(container.decode(video=0)).to_image()
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))


def _exact_colours(path: str) -> Any:
    """By BT.601 in floats, with the colour planes interpolated, as a GPU's decoder may."""
    matrix = torch.tensor([[1.164, 0, 1.596], [1.164, -0.392, -0.813], [1.164, 2.017, 0]])
    frames = []
    with av.open(path) as container:
        for frame in container.decode(video=0):
            height, width = frame.height, frame.width
            planes = torch.tensor(frame.to_ndarray()).float()
            colours = planes[height:].reshape(1, 2, height // 2, width // 2) - 128
            colours = torch.nn.functional.interpolate(colours, (height, width), mode="bilinear")
            frames.append(torch.stack([planes[:height] - 16, *colours[0]], -1) @ matrix.T)
    return torch.stack(frames).round().clamp(0, 255).byte().numpy()


def _by_ffmpeg(path: str) -> Any:
    resampler = av.AudioResampler("fltp", "mono", 16_000)
    with av.open(path) as container:
        frames = [*container.decode(audio=0), None]
    return np.concatenate(
        [out.to_ndarray()[0] for one in frames for out in resampler.resample(one)]
    )


def _linear(pixels: Any) -> Any:
    return (255 * (pixels / 255) ** 2.2).round().astype(np.uint8)
