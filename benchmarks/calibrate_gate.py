"""Measure how often the latency gate cries wolf, and how often it catches a slowdown.

Usage: python benchmarks/calibrate_gate.py [--equal 120] [--slower 18] [--stalling 9] [--log FILE]

Each run is the gate of `portproof bench HEAD --against BASE` with its default settings and fresh
workers, less the writing of files. The ports have three workloads. On one of them the slower port
does 11 passes where the base does 10, and the stalling port sleeps for 20 ms in one call of 100, at
random. A run is a catch only if it blames just that workload.

A rate under 1% takes hundreds of runs to show. So the pairs of workers of all the equal runs are
also dealt out anew, ten at a time, and judged again.
"""

from __future__ import annotations

import argparse
import json
import random
import statistics
import tempfile
from pathlib import Path
from typing import Any

from portproof.conformance.bench.gate import compare, verdict
from portproof.conformance.bench.plan import Plan
from portproof.conformance.bench.run import Bench
from portproof.conformance.discovery import registry
from portproof.conformance.verdicts.options import Options

#: Python that allocates, Python that only computes, and NumPy.
WORKLOAD_IDS = ("chunk_spans.hour", "salm_tokens.hour", "accept_draft_ids.nvidia-batch")
PORT = """\
import numpy as np

PASSES = {passes}


def chunk_spans(num_samples, chunk_samples, min_tail_samples):
    for _ in range(PASSES["chunk_spans"]):
        cuts = list(range(0, num_samples, chunk_samples))
        if len(cuts) > 1 and num_samples - cuts[-1] < min_tail_samples:
            cuts.pop()
        spans = list(zip(cuts, [*cuts[1:], num_samples]))
    return spans


def salm_tokens(num_samples, chunk_samples):
    for _ in range(PASSES["salm_tokens"]):
        tokens = 0
        for begin in range(0, num_samples, chunk_samples):
            tokens += (min(chunk_samples, num_samples - begin) // 160 + 7) // 8
    return tokens


def accept_draft_ids(draft_ids, draft_lengths, target_ids, end_ids, batch_slots):
    for _ in range(PASSES["accept_draft_ids"]):
        ids = target_ids[batch_slots]
        goes_on = ids[:, :-1] == draft_ids[batch_slots]
        goes_on &= ids[:, :-1] != end_ids[batch_slots, None]
        lengths = np.minimum(goes_on.cumprod(axis=1).sum(axis=1), draft_lengths[batch_slots]) + 1
    return ids, lengths
"""
STALL = """

import random, time

_steady = {op}


def {op}(**arguments):
    if random.random() < 0.01:
        time.sleep(0.02)
    return _steady(**arguments)
"""
DEALS = 20_000


def gate(folder: Path, seed: int, kind: str, op: str | None) -> dict[str, Any]:
    """One run of the gate, with this op of the head slower or stalling."""
    workloads = [workload for workload in registry.workloads() if workload.id in WORKLOAD_IDS]
    for name, fault in (("head", kind), ("base", "equal")):
        passes = {w.op: 10 + (w.op == op and fault == "slower") for w in workloads}
        stall = STALL.format(op=op) if fault == "stalling" else ""
        (folder / f"{name}.py").write_text(PORT.format(passes=passes) + stall)
    options = Options(backends=[str(folder / "head.py")], device="cpu", seed=seed)
    bench = Bench(Plan(options, workloads, against=str(folder / "base.py")))
    bench.run()
    run = bench.result()
    if run.exit_code not in (0, 4):
        raise SystemExit(f"the gate could not run: {run.problems} {run.gates}")
    decisions = run.gates[0].decisions
    return {
        "kind": kind,
        "op": op,
        "outcomes": {d.op: d.outcome for d in decisions},
        "ratios": {d.op: {figure.name: figure.ratios for figure in d.figures} for d in decisions},
        "load": run.load,
        "seconds": run.seconds,
    }


def false_alarms_in_deals(runs: list[dict[str, Any]]) -> int:
    """Of `DEALS` runs, each made of pairs drawn from all these runs. A pair keeps its sides."""
    pool = [(run["ratios"], pair) for run in runs for pair in range(Plan.pairs)]
    names = {op: list(figures) for op, figures in pool[0][0].items()}
    comparisons, draw, alarms = sum(map(len, names.values())), random.Random(0), 0
    for _ in range(DEALS):
        hand, outcomes = draw.sample(pool, Plan.pairs), set()
        for op, figures in names.items():
            found = [
                compare(name, [one[op][name][n] for one, n in hand], comparisons, Plan.threshold)
                for name in figures
            ]
            outcomes.add(verdict(found, Plan.threshold)[0])
        alarms += "slower" in outcomes
    return alarms


def summarise(runs: list[dict[str, Any]]) -> None:
    def blamed(run: dict[str, Any]) -> list[str]:
        return [op for op, outcome in run["outcomes"].items() if outcome == "slower"]

    for kind, figure in (("equal", "call"), ("slower", "call"), ("stalling", "tail")):
        if not (own := [run for run in runs if run["kind"] == kind]):
            continue
        if kind == "equal":
            print(f"equal: {sum(map(bool, map(blamed, own)))} false alarms in {len(own)} runs")
            print(f"  and {false_alarms_in_deals(own)} in {DEALS:,} deals of their pairs")
            unsure = sum("inconclusive" in run["outcomes"].values() for run in own)
            print(f"  {unsure} runs had an inconclusive workload")
        else:
            print(f"{kind}: {sum(blamed(run) == [run['op']] for run in own)} caught in {len(own)}")
        ratios = [
            statistics.geometric_mean(figures[figure])
            for run in own
            for op, figures in run["ratios"].items()
            if run["op"] in (op, None)
        ]
        print(f"  {figure} ratios from {min(ratios):.3f} to {max(ratios):.3f}")
    for key in ("load", "seconds"):
        values = [run[key] for run in runs]
        print(
            f"{key}: median {statistics.median(values):.1f}, {min(values):.1f} to {max(values):.1f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--equal", type=int, default=120, help="runs on equal ports")
    parser.add_argument("--slower", type=int, default=18, help="runs on a port 10%% slower")
    parser.add_argument("--stalling", type=int, default=9, help="runs on a port that stalls")
    parser.add_argument("--log", type=Path, help="add each run to this file, and count all in it")
    options = parser.parse_args()
    ops = [id.partition(".")[0] for id in WORKLOAD_IDS]
    schedule: list[tuple[str, str | None]] = [("equal", None)] * options.equal
    for kind in ("slower", "stalling"):
        schedule += [(kind, ops[n % len(ops)]) for n in range(getattr(options, kind))]
    random.Random(0).shuffle(schedule)  # All kinds meet the same load.
    runs = []
    if options.log and options.log.exists():
        runs = [json.loads(line) for line in options.log.read_text().splitlines()]
    with tempfile.TemporaryDirectory() as folder:
        for kind, op in schedule:
            runs.append(gate(Path(folder), len(runs), kind, op))
            if options.log:
                with options.log.open("a") as log:
                    print(json.dumps(runs[-1]), file=log)
    summarise(runs)


if __name__ == "__main__":
    main()
