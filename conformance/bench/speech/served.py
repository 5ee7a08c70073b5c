"""Transcribing whole recordings at a server's endpoint, so that its own chunking is scored."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from portproof.adapters.server.client import Client, Request, served_model
from portproof.adapters.signals import CannotCheck
from portproof.conformance.authoring.compare import Violation
from portproof.conformance.bench.speech import audio
from portproof.conformance.bench.speech.manifest import Recording
from portproof.conformance.bench.speech.scores import Transcript
from portproof.conformance.bench.speech.whisper import SAMPLE_RATE
from portproof.reports.text import plural

#: Every server reads WAV, and many take 25 MB. A longer recording goes as FLAC.
_LONGEST_WAV = 12_000_000
#: Requests for each recording, of which all but one are retries.
_TRIES = 3


class Transcriber:
    """Making one finds the model, or raises `CannotCheck`."""

    def __init__(
        self,
        address: str,
        named: str | None,
        likely: str,
        recordings: Sequence[Recording],
        timeout: float,
        progress: Callable[[str], None],
    ) -> None:
        self._recordings, self._timeout, self._progress = recordings, timeout, progress
        self._client = Client(address, timeout, _TRIES * (len(recordings) + 2), progress)
        words = f"{plural(len(recordings), 'recording')} and a warm-up to {address}, one at a time"
        print(f"Portproof will send {words}.", file=sys.stderr, flush=True)
        self._model = served_model(self._client, named, [likely])["id"]
        self.model = self._client.hidden(self._model)

    def transcribe(self) -> list[Transcript]:
        transcripts = []
        for number, recording in enumerate(self._recordings, 1):
            self._progress(f"recording {number} of {len(self._recordings)}")
            samples = audio.samples(recording)
            try:
                if number == 1:
                    self._text(samples[: 2 * SAMPLE_RATE])
                text, seconds = self._text(samples)
            except Violation as violation:
                raise violation.when(f"on {recording.where}") from None
            except CannotCheck as error:
                raise CannotCheck(f"{recording.where}: {error}") from None
            duration = len(samples) / SAMPLE_RATE
            transcripts.append(
                Transcript(str(recording.path), duration, seconds, recording.text, text, None)
            )
        return transcripts

    def _text(self, samples: NDArray[np.float32]) -> tuple[str, float]:
        import soundfile

        file, kind = io.BytesIO(), "wav" if len(samples) <= _LONGEST_WAV else "flac"
        soundfile.write(file, samples.clip(-1, 1), SAMPLE_RATE, "PCM_16", format=kind)
        body = {
            "data": {"model": self._model, "language": "en", "temperature": "0"},
            "files": {"file": (f"recording.{kind}", file.getvalue(), f"audio/{kind}")},
        }
        self._client.timeout = self._timeout + len(samples) / SAMPLE_RATE
        reply = self._client.send(Request("audio/transcriptions", body))
        if reply.status >= 500:
            raise Violation(f"the server fails with {reply.error}")
        if reply.error:
            raise CannotCheck(f"the server does not transcribe it ({reply.error})")
        if not isinstance(text := reply.json.get("text"), str):
            raise CannotCheck("the server's reply has no text")
        return text, reply.seconds
