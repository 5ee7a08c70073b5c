"""`portproof bench`"""

from __future__ import annotations

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from portproof.adapters.process.host.session import DEFAULT_START_TIMEOUT, DEFAULT_TIMEOUT
from portproof.adapters.process.protocol.secrets import masked
from portproof.adapters.server.address import is_address
from portproof.conformance.cli import flags
from portproof.conformance.errors import UsageError

if TYPE_CHECKING:
    from portproof.conformance.bench.plan import Plan


def _share(text: str) -> float:
    try:
        percent = float(text.strip().removesuffix("%"))
    except ValueError:
        percent = math.nan
    if not 0 <= percent <= 1000:
        raise typer.BadParameter(f"{text!r} is not a percentage from 0 to 1000, such as 5%")
    if 0 < percent < 1 and "%" not in text:
        raise typer.BadParameter(f"write {percent * 100:g}% or {percent:g}%, whichever you mean")
    return percent / 100


def command(
    backends: Annotated[
        list[str] | None,
        typer.Argument(metavar="BACKEND...", help="As for `check`. Several are timed in turns."),
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(
            metavar="BACKEND", help="The gate: exit 4 if slower than this base, or than git:REF."
        ),
    ] = None,
    ops: flags.Ops = None,
    op_files: flags.OpFiles = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB", help="Only these workloads. May be repeated."),
    ] = None,
    workloads: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Add your own workloads, in TOML. May be repeated."),
    ] = None,
    profile: Annotated[
        flags.ProfileName, typer.Option(help="full adds the workloads that take gigabytes.")
    ] = flags.ProfileName.quick,
    threshold: Annotated[
        float,
        typer.Option(metavar="PERCENT", parser=_share, help="The slowdown that the gate lets by."),
    ] = "5%",  # type: ignore[assignment]
    pairs: Annotated[
        int, typer.Option(min=2, max=1000, metavar="N", help="The gate's fresh pairs of workers.")
    ] = 10,
    rounds: Annotated[
        int, typer.Option(min=1, max=10_000, metavar="N", help="The most rounds for each pair.")
    ] = 25,
    allow_same_code: Annotated[
        bool,
        typer.Option(
            "--allow-same-code", help="Let both sides run one file, as when measuring noise."
        ),
    ] = False,
    cores: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Pin workers to N cores; the gate's default is 1."),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Chooses the inputs and the order.")] = 0,
    device: flags.Device = "auto",
    python: flags.Python = None,
    source: flags.Source = None,
    timeout: flags.Timeout = DEFAULT_TIMEOUT,
    start_timeout: flags.StartTimeout = DEFAULT_START_TIMEOUT,
    memory: flags.Memory = None,
    strict: Annotated[
        bool, typer.Option(help="An inconclusive, declined or emulated workload exits 3.")
    ] = False,
    out: flags.Out = None,
    list_workloads: Annotated[
        bool, typer.Option("--list", help="Show the workloads and their keys, and run nothing.")
    ] = False,
) -> int:
    """Time backends on real sizes, or gate one against another."""
    from portproof.adapters.process.host.target import BadTarget
    from portproof.conformance.bench import plan, workload_file
    from portproof.conformance.bench.terminal import catalogue
    from portproof.conformance.discovery import registry
    from portproof.conformance.run import terminal
    from portproof.conformance.verdicts.options import Options

    registry.add_files(op_files)
    known, only = workload_file.with_own(workloads or ()), only or []
    ops, named = plan.op_names(known, ops or ())
    if list_workloads:
        terminal.show(catalogue(plan.select(known, ops, only, "full", named)))
        return 0
    if any(map(is_address, [*(backends or ()), against or ""])):
        raise UsageError("bench times ops, and a server offers none on its own")
    if not backends:
        raise UsageError("name a backend to time, as in `portproof bench numpy`")
    chosen = plan.select(known, ops, only, profile.value, named)
    options = Options(
        backends=list(dict.fromkeys(backends)),
        ops=named,
        op_files=op_files or (),
        seed=seed,
        device=device,
        python=python,
        source=source,
        timeout=timeout,
        start_timeout=start_timeout,
        memory=memory,
        strict=strict,
    )
    required = [workload.id for workload in chosen if workload.id in only]
    try:
        gate = threshold, pairs, rounds, allow_same_code, not (ops or only)
        return _run(plan.Plan(options, chosen, against, required, cores, *gate), out)
    except BadTarget as error:
        raise UsageError(str(error)) from None


def _run(plan: Plan, out: str | None) -> int:
    from portproof.adapters.signals import CannotCheck
    from portproof.conformance.bench import handover, outcome
    from portproof.conformance.bench.run import Bench
    from portproof.conformance.bench.terminal import summary
    from portproof.conformance.run import terminal
    from portproof.conformance.run.driver import terminating_as_interrupt
    from portproof.conformance.run.output import run_folder
    from portproof.conformance.run.progress import Display
    from portproof.reports.format.bench_model import BENCH_FILE, PYTEST_BENCHMARK_FILE
    from portproof.reports.store import write_bench

    display = Display()
    bench = Bench(plan, display.say)
    with terminating_as_interrupt(), run_folder(out, BENCH_FILE, PYTEST_BENCHMARK_FILE) as folder:
        write_bench(folder, bench.result())  # Says "incomplete", should this process be killed.
        try:
            with display:
                bench.run()
                display.say("handing the samples to pytest-benchmark")
                handover.write(bench.trials.values(), folder / PYTEST_BENCHMARK_FILE)
            run = bench.result()
        except KeyboardInterrupt:
            run = replace(bench.result(), complete=False, exit_code=130)
        except CannotCheck as error:
            run = bench.result()
            run = replace(run, problems=[*run.problems, masked(str(error))])
            run = replace(run, exit_code=outcome.exit_code(run))
        write_bench(folder, run)
    terminal.show(summary(run, folder))
    return run.exit_code or 0
