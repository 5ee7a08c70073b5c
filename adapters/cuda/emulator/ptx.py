"""Turning `asm` statements into calls of include/portproof/ptx.h, or else into refusals."""

from __future__ import annotations

import re
from collections.abc import Iterator

from portproof.adapters.cuda.emulator.blocks import MARKER, Blocks, Edit, refusal

_ASM = re.compile(r"\b(?:asm|__asm__|__asm)\b(?:\s|volatile|__volatile__|inline)*(?=\()")
_STRING = re.compile(r'" *"')
_SPACE = re.compile(r"\\[nt]|/\*.*?\*/|//.*?(?:\\n|$)")
#: Each instruction, with its number of sources and its types.
_INSTRUCTIONS = {
    "mov": (1, "b16 b32 b64 u16 u32 u64 s16 s32 s64 f32 f64"),
    "not": (1, "b16 b32 b64"),
    **dict.fromkeys(("and", "or", "xor", "shl"), (2, "b16 b32 b64")),
    "shr": (2, "b16 b32 b64 u16 u32 u64 s16 s32 s64"),
    **dict.fromkeys(("popc", "clz", "brev"), (1, "b32 b64")),
    **dict.fromkeys(("bfind", "bfind.shiftamt"), (1, "u32 u64 s32 s64")),
    "bfe": (3, "u32 u64 s32 s64"),
    "bfi": (4, "b32 b64"),
    "lop3": (4, "b32"),
    **dict.fromkeys(("prmt", "shf.l.wrap", "shf.r.wrap", "shf.l.clamp", "shf.r.clamp"), (3, "b32")),
}
_SPECIAL = re.compile(r"%%?(laneid|lanemask_(?:eq|lt|le|gt|ge))")
_NUMBER = re.compile(r"-?(?:0[xX][0-9a-fA-F]+|0[bB][01]+|\d+)U?")
_PTX = "::portproof::ptx::"


class _Unknown(Exception):
    """An instruction that the emulator lacks."""


def edits(text: str, blocks: Blocks) -> Iterator[Edit]:
    for asm in _ASM.finditer(blocks.code):
        if blocks.around(asm.start()) is None or asm.end() not in blocks.closing:
            continue
        try:
            statement = _translated(text, blocks, asm.end())
        except _Unknown as unknown:
            statement = refusal(f"inline PTX `{unknown}`")
        yield asm.start(), blocks.closing[asm.end()] + 1, f"do {{ {statement} }} while (0)"


def _translated(text: str, blocks: Blocks, opening: int) -> str:
    template, operands = _parts(text, blocks, opening)
    registers = {f"%{n}": f"portproof_{n}" for n in range(len(operands))}
    before, after = [], []
    for (constraint, value), register in zip(operands, registers.values(), strict=True):
        if constraint.startswith(("=", "+")):
            before.append(f"auto& {register}_to = {value};")
            after.append(f"{_PTX}write({register}_to, {register});")
            value = f"{register}_to" if constraint.startswith("+") else "0"
        before.append(f"{_PTX}Bits {register} = {_PTX}read({value});")
    steps = []
    for line in filter(None, (line.strip(" {}") for line in _SPACE.sub(" ", template).split(";"))):
        declared = re.fullmatch(r"\.reg\s*\.[bus](?:16|32|64)\s+([%\w\s,]+)", line)
        if declared and registers.keys().isdisjoint(names := re.findall(r"[%\w]+", declared[1])):
            for name in names:
                registers[name] = f"portproof_{len(registers)}"
                steps.append(f"{_PTX}Bits {registers[name]} = 0;")
        else:
            steps.append(_instruction(line, registers))
    return " ".join([*before, *steps, *after])


def _parts(text: str, blocks: Blocks, opening: int) -> tuple[str, list[tuple[str, str]]]:
    """The template, and each operand's constraint and expression."""
    strings: list[str] = []
    operands = []
    at, end, in_template = opening + 1, blocks.closing[opening], True
    while at < end:
        if string := _STRING.match(blocks.code, at):
            at = string.end()
            strings.append(text[string.start() + 1 : at - 1] if text[at - 2 : at] != '""' else "")
        elif blocks.code[at] == "(" and not in_template:
            start, at = at, blocks.closing[at] + 1
            operands.append((strings.pop(), MARKER.sub("", text[start:at]).replace("\n", " ")))
        else:
            if in_template and blocks.code[at] == ":":
                template, in_template = "".join(strings), False
            at += 1
    return "".join(strings) if in_template else template, operands


def _instruction(line: str, registers: dict[str, str]) -> str:
    opcode, _, rest = " ".join(line.split()).partition(" ")
    name, _, kind = opcode.rpartition(".")
    target, *sources = (operand.strip() for operand in rest.split(","))
    count, kinds = _INSTRUCTIONS.get(name, (0, ""))
    values = [_value(source, registers) for source in sources]
    if kind not in kinds.split():
        raise _Unknown(opcode)
    if len(sources) != count or target not in registers or not all(values):
        raise _Unknown(f"{opcode} {rest}")
    type_name = f"{'' if kind[0] == 's' else 'u'}int{kind[1:]}_t"
    return (
        f"{registers[target]} = {_PTX}{name.replace('.', '_')}_<{type_name}>({', '.join(values)});"
    )


def _value(operand: str, registers: dict[str, str]) -> str:
    """In C++, or empty if it is of a kind that is not known."""
    if special := _SPECIAL.fullmatch(operand):
        return f"{_PTX}{special[1]}()"
    if _NUMBER.fullmatch(operand):
        return f"{operand.removesuffix('U')}ull"
    return registers.get(operand, "")
