"""Made-up runs, for testing what is drawn from a run. None of them is a result."""

from dataclasses import replace

from portproof.reports import store
from portproof.reports.format.bench_model import BenchRun, Decision, Gate, Measurement, Timing
from portproof.reports.format.finding import Finding
from portproof.reports.format.model import (
    AffectedInput,
    BackendRecord,
    Failure,
    Hardware,
    InputsRecord,
    Package,
    Row,
    Run,
    SweepRecord,
)
from portproof.reports.scores import latest, matrix
from portproof.reports.scores.collect import Check, Runs
from portproof.reports.views import publish

TITLE = "Made-up test data"
PHONE, DESKTOP = {"width": 320, "height": 700}, {"width": 1400, "height": 800}
HARDWARE = Hardware("Made-up CPU", 2, 2**34, "Linux x86_64")
#: What a backend might say, to break out of HTML, XML, Markdown or a terminal.
NASTY = (
    "</code></pre></title><script>window.hit=1</script><img src=x onerror='window.hit=1'>\" x=\"y "
    "]]> `a` | [link](x) ![i](x) @someone \\ *b*\n\n# title\x1b[2J\x00\u202e\ud800\uffff{{ 7 }}"
)


def row(verdict="pass", op="chunk_spans", clause="tiles", backend="port", entry="default", **more):
    ran = verdict not in ("unsupported", "error")
    fields = {"cases": 10 * ran, "ran_on": "cpu" if ran else None, "sentence": "Spans tile."}
    if verdict in ("fail", "warn", "known"):
        fields["failure"] = Failure("wrong", "a wrong answer", {"n": 5}, "[0]", "1", "2")
    if verdict == "unsupported":
        fields["skip"] = "not-offered"
    return Row(backend, op, entry, f"{op}.{clause}", verdict, **fields | more)


def run(*rows, **more):
    names = dict.fromkeys(one.backend for one in rows)
    backends = [BackendRecord(name, "port", device="cpu") for name in names]
    made = Run("2026-01-02T03:04:05Z", True, 0, "quick", "abc123", HARDWARE, {}, backends, [*rows])
    return replace(made, **more)


def timed(median, backend="port", workload="hour", op="chunk_spans", **more):
    timing = Timing(median, median * 1.2, 0.1, median * 0.95, median * 1.05, 50, 1e-7)
    fields = {"status": "timed", "timing": timing, "ran_on": "cpu"} | more
    return Measurement(backend, op, "default", workload, **fields)


def bench(*measurements, **more):
    backends = [BackendRecord(n, "port") for n in dict.fromkeys(m.backend for m in measurements)]
    made = BenchRun("2026-01-02T03:04:05Z", True, 0, HARDWARE, {}, backends, [*measurements])
    return replace(made, **{"exit_code": 0} | more)


def counted(runs):
    """What `portproof report` draws from."""
    checks = [Check(one) for one in runs if isinstance(one, Run)]
    every = latest.only(Runs(checks, [one for one in runs if isinstance(one, BenchRun)]))
    return every, matrix.build([check.run for check in every.checks])


def report(*runs):
    """The text of each file in a report of these runs."""
    return {name: data.decode() for name, data in publish.files(*counted(runs), TITLE).items()}


def save(folder, one):
    (store.write_run if isinstance(one, Run) else store.write_bench)(folder, one)
    return folder


def everything(text):
    """A run and a benchmark that use every part of the page, with `text` in every free field."""
    spans = {"expected_value": [[0, 5], [5, 9]], "actual_value": [[0, 5], [5, 8], [8, 9]]}
    failure = Failure("wrong", text, {text: text, "n": [text]}, text, text, text, detail=text)
    failure = replace(failure, tag=text, case_file=text, **spans)
    sweep = SweepRecord(100, True, 3, [f"{text}height", f"{text}width"], [[1, 2], [30, 4], [5, 60]])
    said = {"sentence": text, "symbol": text, "package": text, "message": text, "notes": [text]}
    said |= {"failure": failure, "sweep": sweep}
    rows = [
        row(verdict, f"{text}{verdict}_spans", text, text, text, **said, findings=[text] * known)
        for verdict, known in (("fail", 0), ("known", 1), ("warn", 0), ("error", 0))
    ]
    rows += [row(backend=text), row("unsupported", "beam_score", backend=text, message=text)]
    rows += [row(backend="numpy"), row(op="beam_score", backend="numpy", ran_on="emulated")]
    package = {text: Package(f"one {text}", text, text, text)}
    backends = [
        BackendRecord(text, "upstream", text, text, text, text, text, package, None, [text]),
        BackendRecord("numpy", "ours"),
        BackendRecord("broken", "port", error=text),
    ]
    shared = {"started": text, "hardware": Hardware(text, 1, 1, text), "versions": {text: text}}
    shared |= {"backends": backends, "problems": [text]}
    finding = Finding(
        *[text] * 13, "wrong-answer", text, text, [text], [text], [text], text, 1, [text]
    )
    finding = replace(finding, worked_around_in=[text], through=[text])
    check = run(*rows, **shared, profile=text, cases_digest=text, findings=[finding])
    times = [
        timed(n * scale, name, f"{text}{n}", text, summary=text, series=text, size=n, unit=text)
        for name, scale in ((text, 1e-5), ("numpy", 3e-6))
        for n in (1, 10, 100)
    ]
    wrong = {"status": "wrong", "timing": None, "message": text, "shape": {text: text}}
    times.append(timed(1, text, text, text, **wrong))
    gate = Gate(text, text, 0.05, 0.99, 10, 25, [Decision(*[text] * 4, "missing", message=text)])
    pictures = {one.op: "spans" for one in rows[:4]}
    check = replace(check, groups={text: [rows[0].op]}, pictures=pictures)
    return check, bench(*times, **shared, gates=[gate])


def every_kind_of_run(text):
    """Those two, a run of a user's inputs, and one of a model on a later release."""
    check, times = everything(text)
    one = AffectedInput(text, {text: text}, *[text] * 4, {text: text}, text, text, text)
    record = InputsRecord(text, 9, 1, 1, [one, replace(one, finding=None)])
    later = replace(check.backends[0], packages={text: Package(f"two {text}")})
    counts = [replace(one, model=text, settings="defaults") for one in check.results[:6]]
    counts.append(replace(counts[0], op="generate", clause="generate.matches-reference"))
    of_model = run(*counts, backends=[later], engine_args=[text])
    return check, times, run(check.results[1], inputs=record), of_model


CORRECT_PORT = """
def chunk_spans(num_samples, chunk_samples, min_tail_samples):
    if num_samples < 0 or chunk_samples < 1:
        raise ValueError("bad size")
    cuts = list(range(0, num_samples, chunk_samples)) or [0]
    if len(cuts) > 1 and num_samples - cuts[-1] < min_tail_samples:
        cuts.pop()
    return list(zip(cuts, [*cuts[1:], num_samples]))
"""
WRONG_PORT = CORRECT_PORT.replace("< min_tail_samples", "<= min_tail_samples")
