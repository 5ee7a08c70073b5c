"""A run of `portproof wer`: every strategy on the same recordings, into `wer.json`."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from portproof.adapters.process.host.session import Session
from portproof.adapters.process.host.target import parse_target
from portproof.adapters.signals import CannotCheck
from portproof.conformance.bench.speech import audio
from portproof.conformance.bench.speech.manifest import Recording
from portproof.conformance.bench.speech.pipeline import Pipeline
from portproof.conformance.bench.speech.scores import Score, score, scored
from portproof.conformance.bench.speech.steps import Step
from portproof.conformance.bench.speech.strategies import Strategy
from portproof.conformance.bench.speech.whisper import Whisper, normaliser
from portproof.conformance.run import provenance
from portproof.conformance.run.output import run_folder
from portproof.conformance.verdicts.options import Options
from portproof.reports.store import write_text
from portproof.reports.text import one_line, plural

FORMAT = 1
WER_FILE = "wer.json"


@dataclass(frozen=True)
class Job:
    strategies: Sequence[Strategy]
    #: The backends that cut and that merge, as typed.
    spans: str
    merge: str
    merge_entry: str | None
    model: str
    batch_size: int
    options: Options


def compare(
    job: Job, recordings: Sequence[Recording], progress: Callable[[str], None]
) -> list[RenderableType]:
    """Write the results after each strategy, and return what to show. All that can be checked
    without the model is checked first."""
    for recording in recordings:
        audio.extent(recording)
    with contextlib.ExitStack() as stack:
        names = [job.spans, *(job.merge for strategy in job.strategies if strategy.merges)]
        sessions = {
            name: stack.enter_context(job.options.session(name, progress))
            for name in dict.fromkeys(names)
        }
        backends = [_start(session) for session in sessions.values()]
        pipelines = [
            Pipeline(
                strategy,
                Step(sessions[job.spans], strategy.op),
                Step(sessions[job.merge], strategy.merge_op, job.merge_entry)
                if strategy.merge_op
                else None,
            )
            for strategy in job.strategies
        ]
        progress(f"loading {job.model}")
        whisper = Whisper(job.model, job.options.device, job.batch_size)
        kept = scored(recordings, whisper.words)
        path = stack.enter_context(run_folder(job.options.out, WER_FILE)) / WER_FILE
        document = {
            **_heading(job.model, len(recordings) - len(kept), "torch"),
            "device": whisper.device,
            "threads": whisper.threads,
            "batch_size": job.batch_size,
            "backends": backends,
        }
        scores = {}
        for pipeline in pipelines:
            transcripts = pipeline.transcribe(whisper, kept, progress)
            scores[pipeline] = score(transcripts, whisper.words)
            document["strategies"].append(
                {
                    "strategy": pipeline.strategy.name,
                    "spans": pipeline.spans.record(),
                    "merge": pipeline.merge and pipeline.merge.record(),
                    **asdict(scores[pipeline]),
                    "transcripts": list(map(asdict, transcripts)),
                }
            )
            document["load"] = round(os.getloadavg()[0], 2)
            document["complete"] = len(scores) == len(pipelines)
            write_text(path, json.dumps(document, indent=1) + "\n")

    rows = {
        (p.strategy.name, p.spans.label, p.merge.label if p.merge else ""): found
        for p, found in scores.items()
    }
    return _shown(rows, document, f"{job.model} on {whisper.device}", path)


def served(
    job: Job, recordings: Sequence[Recording], progress: Callable[[str], None]
) -> list[RenderableType]:
    """The same for a server, which `job.spans` names, and which cuts and merges as it likes."""
    from portproof.conformance.bench.speech.served import Transcriber

    for recording in recordings:
        audio.extent(recording)
    address, options = parse_target(job.spans).name, job.options
    kept = scored(recordings, words := normaliser(job.model))
    server = Transcriber(address, options.served_model, job.model, kept, options.timeout, progress)
    with run_folder(options.out, WER_FILE) as folder:
        document = _heading(server.model, len(recordings) - len(kept))
        found = score(transcripts := server.transcribe(), words)
        row = {"strategy": "server", **asdict(found), "transcripts": list(map(asdict, transcripts))}
        document |= {"complete": True, "server": address, "strategies": [row]}
        write_text(folder / WER_FILE, json.dumps(document, indent=1) + "\n")
    through = f"{server.model} at {address}"
    return _shown({("server", "its own", "its own"): found}, document, through, folder / WER_FILE)


def _heading(model: str, unscored: int, *packages: str) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "started": provenance.now(),
        "complete": False,
        "model": model,
        "hardware": asdict(provenance.hardware()),
        "versions": provenance.versions(*packages, "transformers", "kaldialign"),
        "unscored": unscored,
        "strategies": [],
    }


def _shown(
    rows: dict[tuple[str, str, str], Score], document: dict[str, Any], through: str, path: Path
) -> list[RenderableType]:
    total, count = next(iter(rows.values())), len(document["strategies"][0]["transcripts"])
    left_out = f" ({document['unscored']} more had no words to score)" * bool(document["unscored"])
    ending = (
        f"{plural(count, 'recording')}{left_out}, {total.audio_seconds / 60:.1f} minutes and "
        f"{plural(total.words, 'word')}, through {through}. Results: {path}"
    )
    return [_table(rows), Text(one_line(ending))]


def _start(session: Session) -> dict[str, Any]:
    try:
        return asdict(provenance.backend_record(session.target, session.start()))
    except CannotCheck as error:
        raise CannotCheck(f"{session.target.name} did not start: {error}") from None


def _table(scores: dict[tuple[str, str, str], Score]) -> Table:
    table = Table("strategy", "spans", "merge", box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in ("chunks", "WER", "substituted", "deleted", "inserted", "RTFx"):
        table.add_column(heading, justify="right")
    for names, found in scores.items():
        table.add_row(
            *(Text(one_line(name)) for name in names),
            str(found.chunks or ""),
            f"{found.wer:.2%}",
            *map(str, (found.substitutions, found.deletions, found.insertions)),
            "emulated" if found.rtfx is None else f"{found.rtfx:.1f}",
        )
    return table
