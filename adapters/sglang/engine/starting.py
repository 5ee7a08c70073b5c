"""Starts `sglang.Engine` on a tiny checkpoint, with no port, and tells why its scheduler died."""

from __future__ import annotations

import contextlib
import functools
import json
import logging
import multiprocessing
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from sglang.srt.entrypoints import engine
from sglang.srt.layers.rotary_embedding import base as rotary
from sglang.srt.managers import scheduler
from sglang.srt.managers.load_snapshot import shm_path_for
from sglang.srt.multimodal import media_io
from sglang.srt.utils import video_decoder

from portproof.adapters.backend import resolve
from portproof.adapters.huggingface.building import CONFIG
from portproof.adapters.signals import CannotCheck, Fault

#: The longest prompt that an engine is started for, unless its model's limit is less.
_CONTEXT = 16_384
_ON_CPU = {"device": "cpu", "attention_backend": "torch_native", "dtype": "float32"}
#: Its kernels take 16 bits only.
_ON_GPU = {"dtype": "bfloat16"}


def start(folder: str, arguments: Mapping[str, Any], log: Path) -> Any:
    """The scheduler writes its errors to `log`."""
    # Its ranks then meet in a file. Otherwise torch's store listens on every interface.
    meeting = Path(tempfile.mkdtemp(), "store").as_uri()
    os.environ["SGLANG_DISTRIBUTED_INIT_METHOD_OVERRIDE"] = meeting

    class Logged(engine.Engine):  # type: ignore[misc]
        run_scheduler_process_func = staticmethod(functools.partial(_run_scheduler, log))

    _choose_decoder()
    on_gpu = torch.cuda.is_available()
    settings = {**_usual(folder), **(_ON_GPU if on_gpu else _ON_CPU), **arguments}
    with contextlib.nullcontext() if on_gpu else _without_a_gpu():
        started = Logged(**settings)
    # Its processes keep this open. SGLang would leave it behind once they were killed.
    Path(shm_path_for(started.port_args.instance_id)).unlink(missing_ok=True)
    return started


@contextlib.contextmanager
def explained(log: Path) -> Iterator[None]:
    """Raises what ended the scheduler, in place of what followed from that."""
    try:
        yield
    except Exception as error:
        trace = log.read_text("utf-8", "replace").strip() if log.exists() else ""
        if "Scheduler hit an exception" not in trace:
            raise
        last = re.findall(r"^\w[\w.]*(?:Error|Exception)\b.*|.+\Z", trace, re.MULTILINE)[-1]
        lacking = last.startswith(("ImportError", "ModuleNotFoundError"))
        error.args = (f"{error}\n{trace}",)
        raise (CannotCheck if lacking else Fault)(f"its scheduler ended with {last}") from error


def _choose_decoder() -> None:
    """SGLang means to fall back on decord and soundfile where there is no FFmpeg. But it only asks
    whether torchcodec can be imported, which it can."""
    if video_decoder._BACKEND == "torchcodec" and not resolve("torchcodec:ffmpeg_major_version"):
        video_decoder._BACKEND = media_io._BACKEND = "decord"


def _usual(folder: str) -> dict[str, Any]:
    """Settings that suit a tiny model. All others are SGLang's defaults."""
    config = json.loads(Path(folder, CONFIG).read_bytes())
    limit = config.get("text_config", config).get("max_position_embeddings", _CONTEXT)
    return {
        "model_path": folder,
        "enable_multimodal": True,
        "context_length": min(limit, _CONTEXT),
        "max_total_tokens": 2 * _CONTEXT,
        "max_running_requests": 16,
        "disable_cuda_graph": True,
        "grammar_backend": "none",
        "sleep_on_idle": True,
        "nccl_port": 0,  # It is not used. Given none, SGLang tries ports on every interface.
        "custom_sigquit_handler": _quit,
    }


@contextlib.contextmanager
def _without_a_gpu() -> Iterator[None]:
    """On a platform that it does not know, SGLang imports one kernel that it never calls: vLLM's
    rotary embedding. And its processes are forked, which saves each of them the imports."""
    multiprocessing.set_start_method("fork", force=True)
    with (
        mock.patch.object(rotary, "_is_cpu", new=True),
        mock.patch.object(multiprocessing, "set_start_method"),
    ):
        yield


def _run_scheduler(log: Path, *arguments: Any, **more: Any) -> None:
    scheduler.logger.addHandler(logging.FileHandler(log, encoding="utf-8"))
    scheduler.run_scheduler_process(*arguments, **more)


def _quit(number: int, frame: Any) -> None:
    """SGLang's own handler kills this process, which could then not say why."""
    raise SystemError("one of its processes failed")
