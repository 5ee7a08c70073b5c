"""A function's arguments, packed in its own types. The layout is worked out once."""

from __future__ import annotations

import ctypes
import numbers
import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from portproof.adapters.cuda._launch import invalid
from portproof.adapters.cuda._outputs import Output
from portproof.adapters.cuda._probe import Place, Signature, Slot
from portproof.adapters.signals import CannotCheck

_INTEGERS = "bBhHiIqQ"
_SLOT_BYTES = 8
#: The most that a struct may ask for.
_ALIGNMENT = 128


class Stream(int):
    """A `cudaStream_t`."""


def flatten(arguments: Sequence[Any]) -> tuple[list[Any], tuple[Place, ...], tuple[Place, ...]]:
    """Each value, with dicts opened up; the place of each; and every field that they lie in."""
    values: list[Any] = []
    places: list[Place] = []
    fields: list[Place] = []
    for index, argument in enumerate(arguments):
        inside = _members("", argument) if isinstance(argument, Mapping) else ()
        members = list(inside) or [("", argument)]
        fields += [Place(index, path) for path, _ in members if path]
        for path, value in members:
            if not path or not isinstance(value, (Mapping, list, tuple)):
                values.append(value)
                places.append(Place(index, path))
    return values, tuple(places), tuple(fields)


def _members(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    inner: list[tuple[str, Any]] = []
    if isinstance(value, Mapping):
        inner = [(f"{path}.{name}".lstrip("."), member) for name, member in value.items()]
    elif isinstance(value, (list, tuple)):
        inner = [(f"{path}[{index}]", member) for index, member in enumerate(value)]
    for name, member in inner:
        yield name, member
        yield from _members(name, member)


class Layout:
    """For one function and one series of Python types: where each value goes, and as what."""

    def __init__(
        self, name: str, signature: Signature, places: Sequence[Place], values: Sequence[Any]
    ) -> None:
        self.name, self.places = name, places
        count = len({place.argument for place in places})
        if count != len(signature.parameters):
            takes = len(signature.parameters)
            raise invalid(name, f"it takes {takes} arguments, and was given {count}")
        starts, size = [], 0
        for index in range(count):
            blank = signature.blanks.get(index)
            starts.append(size := size + (-size % _ALIGNMENT if blank else 0))
            size += _SLOT_BYTES + (len(blank) // _SLOT_BYTES * _SLOT_BYTES if blank else 0)
        spare = np.zeros(size + _ALIGNMENT, np.uint8)
        memory = spare[-spare.ctypes.data % _ALIGNMENT :][:size]
        self._memory = memory.data
        self._blanks = [(starts[index], blank) for index, blank in signature.blanks.items()]
        self._pointers = (ctypes.c_void_p * count)(*(memory.ctypes.data + at for at in starts))
        #: The array of pointers to the values, which cuLaunchKernel takes.
        self.address = ctypes.addressof(self._pointers) if count else 0

        self._slots = [
            self._fit(place, slot._replace(offset=starts[place.argument] + slot.offset), value)
            for place, value in zip(places, values, strict=True)
            for slot in [self._slot(signature, place)]
        ]
        # Without structs, one call packs them all.
        letters = (slot.letters[0] for slot in self._slots)
        form = "".join(f"{c}{_SLOT_BYTES - struct.calcsize(c)}x" for c in letters)
        self._all = None if self._blanks else struct.Struct(form)

        #: Which values are of each kind that must first become an address.
        self.tensors = [at for at, value in enumerate(values) if hasattr(value, "data_ptr")]
        self.arrays = [at for at, value in enumerate(values) if isinstance(value, np.ndarray)]
        self.outputs = [at for at, value in enumerate(values) if type(value) is Output]
        self.nulls = [at for at, value in enumerate(values) if value is None]

    def pack(self, values: Sequence[Any]) -> None:
        """Store the values, in which each array has been replaced by its address."""
        if self._all:
            try:
                return self._all.pack_into(self._memory, 0, *values)
            except (struct.error, TypeError):
                pass  # A number may fit its parameter as another letter.
        for start, blank in self._blanks:
            self._memory[start : start + len(blank)] = blank
        for place, slot, value in zip(self.places, self._slots, values, strict=True):
            self._pack_one(place, slot, int(value) if isinstance(value, np.bool_) else value)
        return None

    def _pack_one(self, place: Place, slot: Slot, value: Any) -> None:
        for letter in slot.letters:
            try:
                return struct.pack_into(letter, self._memory, slot.offset, value)
            except struct.error:
                continue
        raise OverflowError(
            f"{place} of {self.name} is {value}, but must be {_describe(slot.letters)}"
        )

    def _slot(self, signature: Signature, place: Place) -> Slot:
        if not place.path:
            return signature.parameters[place.argument]
        # C++ gives an offset for an index past an array's end, too.
        slot, path = signature.fields[place], place.path
        for array in (path[:at] for at, character in enumerate(path) if character == "["):
            whole = signature.fields[Place(place.argument, array)]
            if whole.letters != "x" or slot.offset >= whole.offset + whole.size:
                raise invalid(self.name, f"{array} is no array with room for {place}")
        return slot

    def _fit(self, place: Place, slot: Slot, value: Any) -> Slot:
        """The slot with only those letters that the value's type may be passed as."""
        is_array = isinstance(value, (np.ndarray, Output)) or hasattr(value, "data_ptr")
        if slot.letters == "x":
            raise CannotCheck(
                f"{place} of {self.name} is a struct or an array of {slot.size} bytes. Give a dict "
                "of its fields, or inside a struct a list. A class with no public fields, such as "
                "__half, cannot be passed by value"
            )
        if is_array or value is None or type(value) is Stream:
            kind = "P"
        elif isinstance(value, (bool, np.bool_)):
            kind = "?" + _INTEGERS
        elif isinstance(value, (int, np.integer)):
            kind = _INTEGERS
        else:
            kind = "fd" if isinstance(value, numbers.Real) else ""
        if not (fitting := "".join(letter for letter in slot.letters if letter in kind)):
            given = "an array" if is_array else f"{value!r}"
            raise invalid(self.name, f"{place} is {given}, but must be {_describe(slot.letters)}")
        return slot._replace(letters=fitting)


def _describe(letters: str) -> str:
    if len(letters) > 1:
        return f"a value of {struct.calcsize(letters[0])} bytes"
    if letters in ("P", "?"):
        return {"P": "an array or None", "?": "a bool"}[letters]
    return f"of type {np.dtype(letters).name}"
