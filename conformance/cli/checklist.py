"""`portproof checklist`: all that needs a GPU, in one command."""

from __future__ import annotations

import json
from typing import Annotated

import typer

from portproof.conformance.cli import flags
from portproof.conformance.errors import unknown


def command(
    steps: Annotated[
        list[str] | None,
        typer.Option(
            "--step",
            metavar="NAME",
            help="Only this step: check, streams, memcheck, racecheck, initcheck, synccheck, "
            "timer, vllm, tensorrt-llm or bench. May be repeated.",
        ),
    ] = None,
    profile: flags.Profile = flags.ProfileName.full,
    out: flags.Out = None,
) -> int:
    """Check, sanitize and time the GPU backends, offline, with this interpreter."""
    from portproof.adapters.process.protocol.devices import choose_device
    from portproof.adapters.signals import CannotCheck
    from portproof.conformance.run import checklist
    from portproof.conformance.run.output import run_folder
    from portproof.reports.store import write_text

    names = list(dict.fromkeys(steps or checklist.STEPS))
    for name in names:
        if name not in checklist.STEPS:
            raise unknown("step", name, checklist.STEPS)
    try:
        _, gpu = choose_device("cuda", needs_torch=False)
    except CannotCheck as error:
        typer.secho(f"NOT CHECKED: {error}", fg="red", err=True)
        return 3

    outcomes = {name: {"status": "not checked", "why": "not reached"} for name in names}
    record = {"gpu": gpu, "profile": profile.value, "steps": outcomes}
    with run_folder(out, "checklist.json", *(f"{name}.log" for name in names)) as folder:
        folder = folder.absolute()
        for name in names:
            typer.secho(f"\n{name}", bold=True)
            status, why = checklist.run(checklist.plan(name, folder, profile.value), folder)
            if steps and status == "not installed":
                status = "not checked"  # It was asked for by name.
            outcomes[name] = {"status": status, "why": why}
            write_text(folder / "checklist.json", json.dumps(record, indent=2) + "\n")

    typer.secho(f"\n{gpu}, results in {folder}", bold=True)
    for name, outcome in outcomes.items():
        typer.echo(f"  {name:<14}{outcome['status']:<15}{outcome['why']}".rstrip())
    statuses = {outcome["status"] for outcome in outcomes.values()}
    return 1 if "failed" in statuses else 3 if "not checked" in statuses else 0
