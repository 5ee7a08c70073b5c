"""Finding in g++'s errors what the emulator lacks of CUDA, and setting it aside.

A statement that uses it becomes a refusal, so it stops only a call that reaches it. A library's
type or constant that is named outside a function is declared, with nothing behind it. Any other
error is a mistake in the file, and stays.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Collection, Iterator

from portproof.adapters.cuda.emulator.blocks import MARKER, Blocks, Edit, edited, own_code

#: For the compiler that `set_aside` is given.
FLAGS = ("-fsyntax-only", "-fdiagnostics-column-unit=byte", "-fno-diagnostics-show-caret")

_LIBRARIES = "cublas|cudnn|cufft|curand|cusolver|cusparse|nccl|nvml|nvrtc|nvtx"
_CONSTANT = re.compile(
    rf"(?:CU|CUDA|CUDART|CUBLASLT|{_LIBRARIES.upper()})_[A-Z0-9_x]+|cuda(?:Error|Stream)[A-Z][a-z]+"
    r"(?<!Callback)(?<!Attr)"
)
#: Types that are the host's alone, so that no kernel's results depend on their size.
_HANDLE = re.compile(
    rf"(?!curandState|cufft\w*(?:Complex|Real))(?:CU[a-z]|cuuint|cuda[A-Z]|{_LIBRARIES})\w+"
)
_DATA = re.compile(r"(?:__nv_|cu[A-Z]|cufft|curandState)\w+")
_CUDA_NAME = re.compile(
    rf"{_CONSTANT.pattern}|(?:CU[a-z]|cuuint|cu[A-Z]|cuda[A-Z]|{_LIBRARIES})\w*"
    r"|__\w+|atomic[A-Z]\w+|clock64|make_cu\w+|(?:tex|surf)(?:[123]D|Cubemap)\w*|skipahead\w*"
    r"|(?:rsqrt|rcbrt|[a-z]+pi|normcdf\w*|erfc?inv|erfcx|r?norm\dd|rhypot)f?|u?llm(?:in|ax)|um(?:in|ax)"
    r"|cub|cuda|cute|cutlass|thrust|wmma"
)
_UNDECLARED = re.compile(
    r"error: (?:there are no arguments to )?'(?:::)?(\w+)' "
    r"(?:was not declared|does not name a type|has not been declared|that depend on)"
)
_LIBRARY = r"(?P<scope>(?:cub|cuda|nvcuda|cooperative_groups|cg)(?:::\w+)*)"
_NO_MEMBER = [
    re.compile(rf"error: '(?P<name>\w+)' (?:is not a member of|in namespace) '{_LIBRARY}'"),
    re.compile(rf"error: '{_LIBRARY}::(?P<name>\w+)' has not been declared"),
    re.compile(rf"error: .*\b(?:class|struct) {_LIBRARY}.* has no member named '(?P<name>\w+)'"),
    re.compile(rf"error: no matching function for call to '{_LIBRARY}<.*?>::(?P<name>\w+)\("),
]
_REFUSED = re.compile(r"static assertion failed: the emulator lacks (.*)")
_NO_HEADER = re.compile(r"fatal error: (\S+): No such file")
_CUDA_HEADER = re.compile(
    rf"(?:{_LIBRARIES}|cu(?:da/|b/|te/|tlass/|[A-Z])|cuda(?:_|[A-Z])\w+\.|nv/|nvToolsExt|sm_\d|mma\.|cooperative_groups/"
    r"|thrust/|(?:builtin|device|driver|library|surface|texture|vector)_(?:types|functions)\."
    r"|device_\w+_functions\.|math_functions\.)(?:[\w/]|\.(?!\.))*"
)
_PLACE = re.compile(r"unit:(\d+):(?:(\d+):)? +(error: |(?:recursively )?required )?")
_QUALIFIED = re.compile(r"\w+(?:::\w+)*")
_HANDLE_TYPE = "::portproof::Handle"


def header(errors: str) -> str | None:
    """The header of CUDA's that the preprocessor did not find."""
    return next(filter(_CUDA_HEADER.fullmatch, _NO_HEADER.findall(errors)), None)


def in_errors(errors: str) -> str | None:
    """The built-ins and parts of libraries among what g++ did not find."""
    names = [name for name in _UNDECLARED.findall(errors) if _CUDA_NAME.fullmatch(name)]
    names += [f"{m['scope']}::{m['name']}" for form in _NO_MEMBER for m in form.finditer(errors)]
    return ", ".join(dict.fromkeys([*names, *_REFUSED.findall(errors)])) or None


def set_aside(text: str, errors_of: Callable[[str], str]) -> str:
    """The text without what is lacking. g++ keeps some errors back, so it is asked again."""
    declared: set[str] = set()
    while True:
        blocks = Blocks(own_code(text))
        found = [
            (feature, at)
            for error, at in _errors(text, blocks.code, errors_of(_numbered(text)))
            if (feature := in_errors(error) or _mentioned(declared, error))
        ]
        edits, names = list[Edit](), set[str]()
        for feature, at in (one for one in found if blocks.around(one[1]) is None):
            # An enumerator may be written with its type in front.
            if scoped := re.match(rf"(\w+::)({_CONSTANT.pattern})\b", blocks.code[at:][:200]):
                edits.append((at, at + scoped.end(1), ""))
            names.add(scoped[2] if scoped else feature)
        names = {name for name in names - declared if _declaration(name)}
        for feature, at in (one for one in found if one[0] not in names):
            if (word := _QUALIFIED.match(blocks.code, at)) and word[0].startswith(f"{feature}::"):
                feature = word[0]
            cut = blocks.cut(at, feature)
            if cut and not any(start < cut[1][1] and cut[0][0] < end for start, end, _ in edits):
                edits += cut
        at = text.index("\n", text.index("namespace nvcuda {}"))
        edits.append((at, at, "".join(map(_declaration, sorted(names)))))
        declared |= names
        before, text = text, edited(text, edits)
        if text == before:
            return text


def _declaration(name: str) -> str:
    if _CONSTANT.fullmatch(name):
        return f' constexpr {_HANDLE_TYPE} {name}(0, "{name}");'
    if _HANDLE.fullmatch(name):
        converts = f"constexpr {name}({_HANDLE_TYPE} other) : Handle(other) {{}}"
        members = f"using Handle::Handle; {name}() = default; {converts}"
        return f" struct {name} : {_HANDLE_TYPE} {{ {members} }};"
    # A type of data, which may only be pointed to.
    return f" struct {name};" if _DATA.fullmatch(name) else ""


def _mentioned(names: Collection[str], error: str) -> str | None:
    return next((word for word in re.findall(r"\w+", error) if word in names), None)


def _numbered(text: str) -> str:
    """With markers that make g++ give the lines of this text, and not those of its files."""
    lines = text.split("\n")
    for number, line in enumerate(lines):
        if line.startswith("# ") and (marker := MARKER.match(line)):
            lines[number] = f'# {number + 2} "unit"' + " 3" * ("3" in marker[3])
    return "\n".join(lines)


def _errors(text: str, code: str, errors: str) -> Iterator[tuple[str, int]]:
    """Each error and its place. In a template of the emulator's, that is where it was used."""
    lines = text.split("\n")
    starts = [0, *itertools.accumulate(len(line) + 1 for line in lines)]
    users: list[int] = []
    for message in errors.splitlines():
        if ": In " in message or ": At " in message:
            users = []
        if (place := _PLACE.match(message)) and place[3]:
            number, column = int(place[1]) - 1, int(place[2] or 1) - 1
            before = lines[number].encode(errors="surrogateescape")[:column]
            at = starts[number] + len(before.decode(errors="surrogateescape"))
            own = [at] if code[starts[number] : starts[number + 1]].strip() else []
            if place[3] != "error: ":
                users += own
            elif own or users:
                yield message, (own or users)[0]
