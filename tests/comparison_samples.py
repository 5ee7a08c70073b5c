"""A whole comparison, made up to test the page. No stack, GPU, defect or time in it is real."""

from dataclasses import replace

from report_samples import bench, row, run, timed

from portproof.reports.format.bench_model import Decision, Gate
from portproof.reports.format.finding import Finding
from portproof.reports.format.model import (
    AffectedInput,
    BackendRecord,
    Failure,
    InputsRecord,
    Package,
    SweepRecord,
)

GPU = "Made-up GPU"
OPS = ["chunk_spans", "beam_score", "embed_codes", "salm_tokens", "llava_onevision_image_tokens"]
TESTED = ["1.0", "1.5", "2.0", "2.5"]


def finding(id, versions, seen_in, package="madeup", grade="wrong-answer", **more):
    return Finding(
        id,
        f"Made-up defect {id}",
        package,
        versions,
        effect="A made-up effect.",
        workaround=f"A made-up way round {id}.",
        snippet="print('made up, and long enough that a narrow screen has to wrap it somewhere')",
        grade=grade,
        seen_in=seen_in,
        not_in=[version for version in TESTED if version not in seen_in],
        **more,
    )


GEMMA = {"model": "Gemma 3", "model_types": ["gemma3"]}
FINDINGS = [
    finding("early", "<1.5", ["1.0"], fixed_in="1.5", **GEMMA),
    finding("shared", "<2.5", TESTED[:3], fixed_in="2.5", model="LLaVA and Gemma 3",
            model_types=["llava", "gemma3"]),
    finding("general", "<1.5", ["1.0"], fixed_in="1.5", model="Beam search"),
    finding("unfixed", ">=2", TESTED[2:], model="Whisper", model_types=["whisper"]),
    finding("invalid", ">=1", TESTED, grade="invalid-input", **GEMMA),
    finding("plugin", ">=1", TESTED, "madeup-plugin", model="SALM", model_types=["salm"]),
    finding("gone", "<1", [], fixed_in="1.0", model="Whisper", model_types=["whisper"]),
]  # fmt: skip


def release(version, *rows, device="cpu", stack="madeup", **more):
    """A run of a stack, and of the backend `plugin` for rows of `madeup-plugin`."""
    name = f"{stack}=={version}"
    packages = {"madeup": Package("2.0"), stack: Package(version), "madeup-plugin": Package("7.0")}
    gpu = GPU if device == "cuda" else None
    record = BackendRecord(name, "upstream", stack, device=device, gpu=gpu, packages=packages)
    plugins = [replace(record, name="plugin", family="plugin")] * any(r.package for r in rows)
    rows = [
        replace(one, backend="plugin" if one.package else name, package=one.package or stack)
        for one in rows
    ]
    fields = {"findings": FINDINGS, "groups": {"Made-up ops": OPS}} | more
    return run(*rows, backends=[record, *plugins], clause_counts=dict.fromkeys(OPS, 1), **fields)


def known(op, id, **more):
    return row("known", op, findings=[id], **more)


def model_rows(name, verdict="pass", settings="published", **more):
    """As many rows as a real model of images and video has."""
    clauses = ["matches-processor", "every-size", "answers-or-refuses", "follows-options"]
    clauses += ["ignores-batch-neighbours", "within-maximum"]
    rows = [
        row("pass", op, clause, entry=entry, model=name, settings=settings)
        for op in ("image_tokens", "video_tokens")
        for entry in ("estimator", "processor", "encoder")
        for clause in clauses
    ]
    first = row(verdict, "image_tokens", clauses[0], entry="estimator", **more)
    return [replace(first, model=name, settings=settings), *rows[1:]]


#: A clause of each stage after the token counts.
ENGINE = {
    "ids": ("prompt_ids", "matches-reference"),
    "values": ("image_values", "matches-reference"),
    "model": ("generate", "matches-reference"),
    "settings": ("generate", "same-in-chunks"),
}


def engine_rows(name, ran_on="emulated", **instead):
    """Each stage passes, unless it is named: with None to leave it out, or with a row's fields."""
    rows = []
    for stage, (op, clause) in ENGINE.items():
        if (fields := instead.get(stage, {})) is not None:
            place = ran_on if op == "generate" else "cpu"
            rows.append(row(**{"op": op, "clause": clause, "ran_on": place, **fields}, model=name))
    return rows


def server(address, *rows):
    """A server of the stack `madeup`."""
    packages = {"madeup": Package("2.0", label="serving tiny")}
    record = BackendRecord(address, "upstream", "madeup", "server", None, "remote", None, packages)
    rows = [replace(one, backend=address, package="madeup") for one in rows]
    return run(*rows, backends=[record], findings=FINDINGS)


def many_engines(models, stacks):
    """Runs in which every third model fails at one stage or another."""
    faults = [{stage: {"verdict": "fail"}} for stage in ENGINE]
    return [
        release(
            "1.0",
            *(
                one
                for n in range(models)
                for one in engine_rows(f"family_{n}", **(faults[(n + s) % 4] if n % 3 == 0 else {}))
            ),
            stack=f"engine-{s}",
        )
        for s in range(stacks)
    ]


def unbuilt(name):
    why = "its processor needs a made-up package"
    return [row("unsupported", "image_tokens", "matches-processor", model=name, message=why)]


def own_inputs(affected=1, **more):
    one = AffectedInput("line 3", {"height": 88}, "port", "default", "tiles", "one too many")
    listed = [replace(one, labels={"file": "cat.png"}, explanation="a made-up reason")] * affected
    record = InputsRecord("photos.csv", 1000, affected, listed=listed, **more)
    return run(row("known" if affected else "pass"), inputs=record)


def comparison(families=4):
    """Releases on a CPU and a GPU, models, a server, a port, two timed backends and a gate."""
    needs_gpu = row("unsupported", "embed_codes", "in-a-graph", skip="needs-gpu")
    plugin = known("salm_tokens", "plugin", package="madeup-plugin")
    old = release(
        "1.0",
        row(op="chunk_spans"),
        known("beam_score", "general"),
        row(op="embed_codes", capped=4),
        needs_gpu,
        plugin,
        known(OPS[-1], "shared"),
    )
    new = release(
        "2.0",
        known("chunk_spans", "unfixed"),
        row(op="beam_score"),
        row(op="embed_codes", declined=2),
        needs_gpu,
        plugin,
        row("unsupported", OPS[-1]),
    )
    on_gpu = [row(op="embed_codes", clause=c, ran_on="gpu") for c in ("tiles", "in-a-graph")]
    on_gpu += engine_rows("family_0", "gpu")
    count = row(op="prompt_ids", clause="counts-the-prompt", model="family_0")
    counts = [*model_rows("gemma3", "known", findings=["shared"]), *unbuilt("unbuilt")]
    counts += model_rows("guessed", "warn", "defaults", level="should")
    counts += [one for n in range(families) for one in model_rows(f"family_{n}")]
    counts += engine_rows("family_1") + engine_rows("family_2", values={"verdict": "fail"})
    spans = {"expected_value": [[0, 5], [5, 9]], "actual_value": [[0, 5], [5, 8], [8, 9]]}
    failure = Failure("wrong", "result differs", {"n": 9}, case_file="cases/one.json", **spans)
    sweep = SweepRecord(100, True, 3, ["height", "width"], [[1, 2], [3, 4], [5000, 6000]])
    port = run(
        row("fail", backend="port.py", failure=failure, sweep=sweep),
        backends=[BackendRecord("port.py", "port", target="/made up/port.py")],
        clause_counts=dict.fromkeys(OPS, 1),
        ops=["chunk_spans"],
    )
    series = {"series": "frames", "unit": "frames", "ran_on": "gpu"}
    times = [
        timed(
            size * scale, name, f"w{size}", **series, size=size, shape={"frames": size, "dim": 4096}
        )
        for name, scale in (("port.py", 2e-6), ("madeup", 1e-6))
        for size in (10, 100, 1000)
    ]
    cards = [BackendRecord(name, "port", device="cuda", gpu=GPU) for name in ("port.py", "madeup")]
    slower = Decision("chunk_spans", "default", "default", "w1000", "slower", 2.0, 1.9, 2.1)
    gate = Gate("port.py", "madeup", 0.05, 0.99, 10, 25, [slower])
    return [
        old,
        new,
        release("2.0", *on_gpu, device="cuda", ops=["embed_codes"]),
        release("2.0", *counts),
        server("http://127.0.0.1:8000/v1", count),
        port,
        bench(*times, backends=cards, gates=[gate], exit_code=4),
    ]
