"""`portproof wer`"""

from __future__ import annotations

import importlib.util
from pathlib import Path
from typing import Annotated

import typer

from portproof.adapters.process.host.session import DEFAULT_TIMEOUT
from portproof.conformance.cli import flags
from portproof.conformance.errors import UsageError

_NEEDS = ("kaldialign", "soundfile", "soxr", "transformers")


def command(
    manifest: Annotated[
        Path, typer.Argument(help="JSON lines, each with an audio_filepath and its text.")
    ],
    backend: Annotated[
        str, typer.Argument(help="Whose spans to use, as for `check`; or a server's address.")
    ] = "numpy",
    strategies: Annotated[
        list[str] | None,
        typer.Option(
            "--strategy",
            metavar="HOW",
            help="chunk:SECONDS, overlap:SECONDS:OVERLAP or quiet:SECONDS:SEARCH. May be "
            "repeated. By default chunk:30 and overlap:30:5.",
        ),
    ] = None,
    merge: Annotated[
        str | None, typer.Option(metavar="BACKEND", help="Whose merge to use, if another's.")
    ] = None,
    merge_entry: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which of its merges; by default the first.")
    ] = None,
    model: Annotated[
        str, typer.Option(metavar="NAME", help="A Whisper on the Hugging Face Hub, or a folder.")
    ] = "openai/whisper-small",
    served_model: flags.ServedModel = None,
    batch_size: Annotated[
        int, typer.Option(min=1, max=1024, metavar="N", help="Chunks to transcribe at once.")
    ] = 8,
    device: flags.Device = "auto",
    python: flags.Python = None,
    timeout: flags.Timeout = DEFAULT_TIMEOUT,
    out: flags.Out = None,
) -> int:
    """Measure what chunking costs in words: WER and RTFx of long speech through Whisper."""
    from portproof.adapters.process.host.target import BadTarget
    from portproof.adapters.server.address import is_address
    from portproof.adapters.signals import CannotCheck
    from portproof.conformance.authoring.compare import Violation
    from portproof.conformance.bench.speech import comparison
    from portproof.conformance.bench.speech.manifest import read_manifest
    from portproof.conformance.bench.speech.strategies import DEFAULTS, parse_strategy
    from portproof.conformance.run import terminal
    from portproof.conformance.run.driver import terminating_as_interrupt
    from portproof.conformance.run.progress import Display
    from portproof.conformance.verdicts.options import Options
    from portproof.reports.text import listed, printable

    is_served = is_address(backend)
    if is_served and (strategies or merge or merge_entry):
        raise UsageError("a server cuts and merges by itself, so it takes no --strategy or --merge")
    chosen = list(dict.fromkeys(map(parse_strategy, strategies or DEFAULTS)))
    if (merge or merge_entry) and not any(strategy.merges for strategy in chosen):
        raise UsageError("--merge and --merge-entry are for an overlap strategy")
    recordings = read_manifest(manifest)
    options = Options(
        device=device, python=python, timeout=timeout, out=out, served_model=served_model
    )
    job = comparison.Job(chosen, backend, merge or backend, merge_entry, model, batch_size, options)
    try:
        needs = _NEEDS if is_served else (*_NEEDS, "torch")
        if missing := [name for name in needs if importlib.util.find_spec(name) is None]:
            raise CannotCheck(f"it needs {listed(missing)}: install Portproof's `speech` extra")
        with terminating_as_interrupt(), Display() as display:
            run = comparison.served if is_served else comparison.compare
            shown = run(job, recordings, display.say)
    except BadTarget as error:
        raise UsageError(str(error)) from None
    except (Violation, CannotCheck) as error:
        failed = isinstance(error, Violation)
        why = error.in_words() if isinstance(error, Violation) else str(error)
        typer.secho(
            printable(f"{'failed' if failed else 'could not run'}: {why}"), fg="red", err=True
        )
        return 1 if failed else 3
    terminal.show(shown)
    return 0
