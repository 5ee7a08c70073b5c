"""`--inputs`: a user's table or folder of media, as the arguments of ops."""

from __future__ import annotations

import itertools
import json
import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from portproof.adapters.signals import CannotCheck
from portproof.conformance.authoring.clause import Op, Skipped
from portproof.conformance.discovery.registry import MODEL_OPS
from portproof.conformance.errors import UNFIT, UsageError
from portproof.conformance.files.bounds import CPU_SECONDS, bounded
from portproof.conformance.files.media import read_folder
from portproof.conformance.files.tables import Record, read_table
from portproof.reports.text import listed, plural

#: A whole number. "1.000" and "1,000" are not, since either may mean a thousand or one.
_WHOLE = re.compile(r"([+-]?[0-9]{1,18})(?:[.,]0{1,2})?")
_EXPONENT = re.compile(r"[0-9](?:[.,][0-9]{1,17})?[eE]\+?0?1?[0-9]")
_TRUTHS = {
    **dict.fromkeys(("true", "yes", "1"), True),
    **dict.fromkeys(("false", "no", "0"), False),
}
#: How many inputs are put to the reference under one limit of time and memory.
_AT_ONCE = 500
_SAMPLES, _RATE = "num_samples", "sample_rate"


@dataclass(frozen=True)
class Distinct:
    """The different inputs of one op, and for each the numbers of the records that give it."""

    arguments: list[dict[str, Any]]
    records: list[list[int]]
    #: By the reason, the files that the reference refuses. They are not among the inputs.
    refused: dict[str, list[int]]


class Inputs:
    """Raises `UsageError`, naming the line or file, for anything that is not an input."""

    def __init__(self, source: str, ops: Sequence[Op]) -> None:
        self.source, path = source, Path(os.path.expanduser(source))
        self.is_media = path.is_dir()
        self.notices: list[str] = []
        if self.is_media:
            self.records, others = read_folder(path)
            if others:
                self.notices.append(
                    f"{plural(len(others), 'file')} in {source} are not media: {listed(others, 3)}"
                )
        else:
            wanted = {name for op in ops if not kind_of_file(op) for name in op.parameters}
            self.records = read_table(path, wanted | ({_RATE} if _SAMPLES in wanted else set()))
        if not self.records:
            raise UsageError(f"{source} has no {'media' if self.is_media else 'rows'}")
        if all(record.unreadable for record in self.records):
            causes = [f"{record.where} ({record.unreadable})" for record in self.records]
            raise CannotCheck(f"no file in {source} can be read: {listed(causes, 50)}")
        self.columns = list(dict.fromkeys(name for r in self.records for name in r.values))
        self._distinct: dict[tuple[str, int], Distinct] = {}

    def fitting(self, ops: Sequence[Op], named: Sequence[str]) -> list[Op]:
        """Those of the ops whose arguments are all there. The `named` ones must be among them."""
        lacking = {op: [name for name in op.required if name not in self.columns] for op in ops}
        for op in filter(kind_of_file, ops):  # A table's column of paths is a label.
            if not self.is_media and op.name in named:
                raise UsageError(f"{op.name} takes files, so --inputs must be a folder of media")
            lacking[op] = [] if self.is_media else op.required
        for op in (op for op in ops if self.is_media and not lacking[op]):
            if op.inputs_clause and not self.of(op).arguments:
                lacking[op] = op.required
        fit = [op for op in ops if not lacking[op] and op.inputs_clause]
        nearest = min(ops, key=lambda op: (len(lacking[op]) - len(op.required), len(lacking[op])))
        for op in [op for op in ops if op.name in named] or ([] if fit else [nearest]):
            if lacking[op] and self.is_media:
                needs = f"{op.name} needs {listed(op.required)}"
                raise UsageError(f"{needs}, and no file in {self.source} is such an input")
            if lacking[op]:
                words = f"{op.name} needs {listed(op.required)}; found {listed(self.columns, 8)}"
                raise UsageError(f"{self.source} has no column {listed(lacking[op])}: {words}")
            if op not in fit:
                raise UsageError(f"{op.name} has no clause made by op.matches, to judge inputs")
        if self.is_media:
            return fit
        # A table of videos has heights and widths too, but is no table of images.
        return [
            op
            for op in fit
            if op.name in named or not any(set(op.required) < set(other.required) for other in fit)
        ]

    def of(self, op: Op) -> Distinct:
        if (key := (op.name, op.sample_rate)) not in self._distinct:
            names = [name for name in op.parameters if name in self.columns]
            example: dict[str, Any] = next(iter(op.cases.fixed("quick") if names else ()), {})
            kinds, required = {name: example.get(name, 0) for name in names}, op.required
            found: dict[str, tuple[dict[str, Any], list[int]]] = {}
            for number, record in enumerate(self.records):
                if kind := kind_of_file(op):
                    if record.kind == kind:  # The dot tells it from the name of one of Portproof's.
                        path = os.path.join(".", os.path.expanduser(self.source), record.where)
                        found[path] = {"path": path}, [number]
                elif not self.is_media or _takes(required, record):
                    arguments = self._arguments(op, record, kinds, required)
                    found.setdefault(repr(arguments), (arguments, []))[1].append(number)
            refused: dict[str, list[int]] = {}
            if self.is_media and op.name not in MODEL_OPS:  # A model's processor is asked later.
                for text in list(found):
                    if why := _refusal(op, found[text][0]):
                        refused.setdefault(why, []).extend(found.pop(text)[1])
            kept = found.values()
            self._distinct[key] = Distinct([a for a, _ in kept], [r for _, r in kept], refused)
        return self._distinct[key]

    def require_valid(self, op: Op) -> None:
        """No backend may be blamed for a row that the reference refuses."""
        distinct = self.of(op)
        pending = zip(distinct.arguments, distinct.records, strict=True)
        while not self.is_media and (some := list(itertools.islice(pending, _AT_ONCE))):
            records = some[0][1]
            try:
                with bounded(op.name, seconds=3 * CPU_SECONDS):
                    for arguments, records in some:  # noqa: B007
                        if why := _refusal(op, arguments):
                            raise UsageError(f"{op.name} refuses it: {why}")
            except UsageError as error:
                raise self._bad(self.records[records[0]], str(error)) from None

    def labels(self, number: int, arguments: Sequence[str]) -> dict[str, str]:
        values = self.records[number].values.items()
        others = {name: value for name, value in values if name not in arguments}
        texts = {n: v.strip() if isinstance(v, str) else json.dumps(v) for n, v in others.items()}
        return {name: text for name, text in texts.items() if text}

    def _arguments(
        self, op: Op, record: Record, kinds: dict[str, Any], required: Sequence[str]
    ) -> dict[str, Any]:
        found = {}
        for name, like in kinds.items():
            value = record.values.get(name)
            if value is None or (isinstance(value, str) and not value.strip()):
                if name in required:
                    raise self._bad(record, f"{name} is empty")
                continue
            try:
                found[name] = _converted(value, like)
            except (ValueError, RecursionError) as error:
                raise self._bad(record, f"{name} is {str(value)[:60]!r}, {error}") from None
        if _SAMPLES in found and _RATE not in kinds and record.values.get(_RATE) not in (None, ""):
            rate = self._arguments(op, record, {_RATE: 0}, [_RATE])[_RATE]
            if rate < 1000:
                raise self._bad(record, f"{_RATE} is {rate}; give it in hertz, such as 16000")
            found[_SAMPLES] = -(-found[_SAMPLES] * op.sample_rate // rate)  # As resampling leaves.
        return found

    def _bad(self, record: Record, cause: str) -> UsageError:
        return UsageError(f"{self.source}, {record.where}: {cause}")


def kind_of_file(op: Op) -> str | None:
    """For an op that takes a file itself, and not its sizes: "image", "video" or "audio"."""
    kind, _, what = op.name.partition("_")
    return kind if op.name in MODEL_OPS and what == "values" else None


def _refusal(op: Op, arguments: dict[str, Any]) -> str | None:
    try:
        with np.errstate(all="ignore"):
            op.reference(**arguments)
    except Skipped:  # It has no reference until it is bound to a model.
        return None
    except (*UNFIT, AssertionError) as error:
        return str(error) or type(error).__name__
    return None


def _takes(required: Sequence[str], record: Record) -> bool:
    """Whether a file is an input of an op. A video has a height and a width, but is no image."""
    as_image = record.kind == "video" and set(required) <= {"height", "width"}
    return not (as_image or record.unreadable) and all(name in record.values for name in required)


def _converted(value: Any, like: Any) -> Any:
    """A cell as a value of the type that the op's own cases have there."""
    text = value.strip() if isinstance(value, str) else json.dumps(value)
    if isinstance(like, bool):
        if text.lower() not in _TRUTHS:
            raise ValueError("which is neither true nor false")
        return _TRUTHS[text.lower()]
    if isinstance(like, (int, np.integer)):
        if _EXPONENT.fullmatch(text) and (exact := Decimal(text.replace(",", "."))) % 1 == 0:
            return int(exact)
        if not (whole := _WHOLE.fullmatch(text)):
            raise ValueError("which is not a whole number in digits alone, such as 1024")
        return int(whole[1])
    if isinstance(like, (float, np.floating)):
        if re.fullmatch(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}", text):
            raise ValueError("whose comma may mark decimals or thousands; use a decimal point")
        try:
            if math.isfinite(number := float(text.replace(",", "."))):
                return number
        except ValueError:
            pass
        raise ValueError("which is not a number")
    if isinstance(like, str):
        return text
    try:
        found = json.loads(text)
    except ValueError:
        raise ValueError("which is not JSON, such as [1, 2]") from None
    return np.array(found, like.dtype) if isinstance(like, np.ndarray) else found
