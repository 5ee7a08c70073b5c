"""Measure how often the latency gate cries wolf, and how often it catches a slowdown of 10%.

Usage: python benchmarks/calibrate_gate.py [--equal 300] [--slower 40] [--log FILE]

Each run is the gate of `portproof bench HEAD --against BASE` with its default settings and fresh
workers, less the writing of files. The ports have three workloads. The slower port does 11 passes
where the base does 10, on one workload only, and a run is a catch only if it blames just that one.
"""

from __future__ import annotations

import argparse
import json
import random
import statistics
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from portproof.conformance.bench.plan import Plan
from portproof.conformance.bench.run import Bench
from portproof.conformance.engine.options import Options
from portproof.fixtures.workloads import WORKLOADS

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


def gate(folder: Path, seed: int, slowed: str | None) -> dict[str, Any]:
    """One run of the gate, with this op of the head slowed."""
    workloads = [workload for workload in WORKLOADS if workload.id in WORKLOAD_IDS]
    for name, extra in (("head", slowed), ("base", None)):
        passes = {workload.op: 10 + (workload.op == extra) for workload in workloads}
        (folder / f"{name}.py").write_text(PORT.format(passes=passes))
    options = Options(backends=[str(folder / "head.py")], device="cpu", seed=seed)
    bench = Bench(Plan(options, workloads, against=str(folder / "base.py")))
    bench.run()
    run = bench.result()
    if run.exit_code not in (0, 4):
        raise SystemExit(f"the gate could not run: {run.problems} {run.gates}")
    decisions = {d.op: [d.outcome, d.ratio, d.low, d.high] for d in run.gates[0].decisions}
    return {"slowed": slowed, "decisions": decisions, "load": run.load, "seconds": run.seconds}


def summarise(runs: list[dict[str, Any]]) -> None:
    def blamed(run: dict[str, Any]) -> list[str]:
        return [op for op, (outcome, *_) in run["decisions"].items() if outcome == "slower"]

    equal, slower = ([run for run in runs if bool(run["slowed"]) == kind] for kind in (False, True))
    if equal:
        decisions = [decision for run in equal for decision in run["decisions"].values()]
        ratios = [ratio for _, ratio, *_ in decisions]
        print(
            f"equal ports: {sum(map(bool, map(blamed, equal)))} false alarms in {len(equal)} runs"
        )
        print(f"  workloads: {dict(Counter(outcome for outcome, *_ in decisions))}")
        print(f"  ratios from {min(ratios):.3f} to {max(ratios):.3f}")
    if slower:
        ratios = [run["decisions"][run["slowed"]][1] for run in slower]
        caught = sum(blamed(run) == [run["slowed"]] for run in slower)
        print(f"10% slower: {caught} caught in {len(slower)} runs")
        print(f"  ratios from {min(ratios):.3f} to {max(ratios):.3f}")
    for key in ("load", "seconds"):
        values = [run[key] for run in runs]
        print(
            f"{key}: median {statistics.median(values):.1f}, {min(values):.1f} to {max(values):.1f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--equal", type=int, default=300, help="runs on equal ports")
    parser.add_argument("--slower", type=int, default=40, help="runs on a port 10%% slower")
    parser.add_argument("--log", type=Path, help="add a JSON line for each run to this file")
    options = parser.parse_args()
    ops = [id.partition(".")[0] for id in WORKLOAD_IDS]
    schedule = [None] * options.equal + [ops[n % len(ops)] for n in range(options.slower)]
    random.Random(0).shuffle(schedule)  # Both kinds meet the same load.
    runs = []
    with tempfile.TemporaryDirectory() as folder:
        for seed, slowed in enumerate(schedule):
            runs.append(gate(Path(folder), seed, slowed))
            if options.log:
                with options.log.open("a") as log:
                    print(json.dumps(runs[-1]), file=log)
    summarise(runs)


if __name__ == "__main__":
    main()
