"""One engine, asked as SGLang's chat endpoint asks it. This runs in the engine's own process."""

from __future__ import annotations

import asyncio
import importlib.util
import os
import signal
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from sglang.srt.entrypoints.openai.protocol import ChatCompletionRequest
from sglang.srt.entrypoints.openai.serving_chat import OpenAIServingChat
from sglang.srt.managers.scheduler_input_blocker import input_blocker_guard_region
from sglang.srt.utils import video_decoder

from portproof.adapters.huggingface.chats import Messages, alone, as_openai
from portproof.adapters.sglang.engine import families, starting
from portproof.adapters.signals import CannotCheck

Answer = tuple[list[int], list[float]]

_SECONDS_TO_FLUSH = 30


class Engine:
    def __init__(self, folder: str, arguments: Mapping[str, Any]) -> None:
        os.environ["SGLANG_ENABLE_COLOCATED_BATCH_GEN"] = "1"  # For `_together`.
        self._log = Path(tempfile.mkdtemp(), "scheduler.log")
        with starting.explained(self._log):
            engine = starting.start(folder, {**families.settings(folder), **arguments}, self._log)
        self._loop, self._manager = engine.loop, engine.tokenizer_manager
        self._chat = OpenAIServingChat(self._manager, engine.template_manager)
        self._forget()
        self._loop.add_signal_handler(signal.SIGQUIT, self._loop.stop)

    def about(self) -> dict[str, Any]:
        """Its dtype, and whether it has a decoder for video."""
        decoder = video_decoder._BACKEND
        return {
            "dtype": str(self._manager.model_config.dtype).removeprefix("torch."),
            "decodes_video": importlib.util.find_spec(decoder) is not None,
        }

    def prompt_ids(self, messages: Messages) -> list[int]:
        self._forget()
        (reply,) = self._serve([self._request(messages, 1, return_prompt_token_ids=True)])
        ids = list(reply["prompt_token_ids"])
        if len(ids) != reply["meta_info"]["prompt_tokens"]:
            raise CannotCheck("its scheduler expands this model's placeholders, and shows no ids")
        return ids

    def values(self, modality: str, path: str) -> Any:
        """What its processor sends to its scheduler."""
        heard: list[Any] = []
        send = self._manager._send_one_request

        async def listen(request: Any) -> None:
            heard.extend(torch.as_tensor(i.feature).clone() for i in request.mm_inputs.mm_items)
            await send(request)

        self._forget()
        with mock.patch.object(self._manager, "_send_one_request", listen):
            self._serve([self._request(alone({"type": modality, "path": path}), 1)])
        if not all(one.is_floating_point() for one in heard):
            raise CannotCheck("its processor leaves the normalising to its model")
        values = torch.cat(heard).cpu()
        return (values.float() if values.dtype == torch.bfloat16 else values).numpy()

    def rounds(self, rounds: Sequence[Sequence[Messages]], new_tokens: int) -> list[list[Answer]]:
        """Each round's requests are served together. The caches start empty, and are then kept."""
        self._forget()
        batches = ([self._request(m, new_tokens, logprobs=True) for m in one] for one in rounds)
        return [list(map(_answer, self._serve(batch))) for batch in batches]

    def prompt_logprobs(self, messages: Messages) -> list[float]:
        self._forget()
        request = self._request(messages, 1, logprobs=True)
        request.logprob_start_len = 0
        (reply,) = self._serve([request])
        return [logprob for logprob, *_ in reply["meta_info"]["input_token_logprobs"][1:]]

    def beams(self, messages: Messages, new_tokens: int, width: int) -> list[tuple[Any, float]]:
        """A beam's score is the mean of its logprobs."""
        self._forget()
        request = self._request(messages, new_tokens)
        request.sampling_params.update(beam_width=width, n=width)
        (reply,) = self._serve([request])
        return [
            (list(beam["output_ids"]), beam["meta_info"]["sequence_score"] * new_tokens)
            for beam in reply["meta_info"]["beam_results"]
        ]

    def _request(self, messages: Messages, new_tokens: int, **more: Any) -> Any:
        """What the chat endpoint would give the engine."""
        how = {"temperature": 0, "max_tokens": new_tokens, "ignore_eos": True, **more}
        asked = ChatCompletionRequest(messages=as_openai(messages), **how)
        return self._chat._convert_to_internal_request(asked)[0]

    def _serve(self, requests: Sequence[Any]) -> list[Any]:
        with starting.explained(self._log):
            return list(self._loop.run_until_complete(self._together(requests)))

    async def _together(self, requests: Sequence[Any]) -> Sequence[Any]:
        """The scheduler holds the requests back until it has them all, so they share its steps."""
        manager, replies = self._manager, []
        send, moved_on = manager._send_one_request, asyncio.Event()

        async def noted(request: Any) -> None:
            await send(request)
            moved_on.set()

        with (
            mock.patch.object(manager, "_send_one_request", noted),
            input_blocker_guard_region(manager._dispatch_to_scheduler),
        ):
            for request in requests:
                moved_on.clear()
                replies.append(asyncio.ensure_future(anext(manager.generate_request(request))))
                replies[-1].add_done_callback(lambda _: moved_on.set())
                await moved_on.wait()
        return await asyncio.gather(*replies)

    def _forget(self) -> None:
        with starting.explained(self._log):
            done = self._loop.run_until_complete(self._manager.flush_cache(_SECONDS_TO_FLUSH))
        if not done.success:
            raise CannotCheck("its caches could not be emptied")


def _answer(reply: Any) -> Answer:
    logprobs = [logprob for logprob, *_ in reply["meta_info"]["output_token_logprobs"]]
    return list(reply["output_ids"]), logprobs
