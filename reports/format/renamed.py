"""What `vllm` means in the files of earlier releases, where it also ran vLLM-Omni and NeMo."""

from __future__ import annotations

from dataclasses import replace

from portproof.reports.format.model import BackendRecord, Row, Run

_PACKAGES = {"vllm-omni": "vllm-omni", "nemo": "nemo-toolkit"}
#: The ops that `vllm` had, and the backend that has each of them now.
_MOVED = {
    **dict.fromkeys(
        ("embed_codes", "load_code_tables", "delay_codes", "undelay_codes"), "vllm-omni"
    ),
    **dict.fromkeys(
        ("chunk_spans", "salm_tokens", "salm_samples_for_tokens", "conformer_tokens"), "nemo"
    ),
}


def backend_now(backend: str, op: str) -> str:
    """The backend that a stored file means, for this op. Its interpreter is kept."""
    name, at, python = backend.partition("@")
    moved = op in _MOVED and name.partition("==")[0].lower() == "vllm"
    return _MOVED[op] + at + python if moved else backend


def by_backend(run: Run) -> list[tuple[BackendRecord, list[Row]]]:
    """Each backend of a run with its rows, as they would be stored today."""
    records = {record.name: record for record in run.backends}
    rows: dict[str, list[Row]] = {name: [] for name in records}
    for row in run.results:
        rows.setdefault(row.backend, []).append(row)
    return [
        part
        for name, own in rows.items()
        for part in _parts(records.get(name) or BackendRecord(name, "port"), own)
    ]


def _parts(record: BackendRecord, rows: list[Row]) -> list[tuple[BackendRecord, list[Row]]]:
    if (record.kind, record.family) != ("upstream", "vllm"):
        return [(record, rows)]
    owners = {op: name for op, name in _MOVED.items() if _PACKAGES[name] in record.packages}
    ops = list(dict.fromkeys(row.op for row in rows if row.model is None))
    parts = []
    for family in dict.fromkeys(["vllm", *(owners[op] for op in ops if op in owners)]):
        part = record
        if family != "vllm":
            name = family if record.name == "vllm" else f"{family} in {record.name}"
            part = replace(record, name=name, family=family, notices=[])
        others = [op for op in ops if owners.get(op, "vllm") != family]
        own = [row for row in rows if owners.get(row.op, "vllm") == family]
        parts.append((replace(part, not_offered=[*record.not_offered, *others]), own))
    return parts
