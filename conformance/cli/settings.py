"""`[tool.portproof]` in the nearest pyproject.toml that has it, as the flags' defaults."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import typer

from portproof.conformance.errors import UsageError, unknown
from portproof.conformance.flags import FLAGS

#: The commands that run backends. Keys at the top of the table are for these.
_SHARING = ("check", "bench", "replay", "wer", "bisect")
#: Those that take `--model` for a model family.
_MODELLED = ("check", "advise", "bisect")
#: Their ops are the same for the commands that only describe them.
_DESCRIBING = ("list", "new", "export")
_PATHS = (*(name for name, flag in FLAGS.items() if flag.path), "workloads")


def defaults(group: Any) -> dict[str, dict[str, Any]]:
    """By command and parameter. A table named after a command is for that command alone."""
    here = Path.cwd()
    for path in filter(
        Path.is_file, (folder / "pyproject.toml" for folder in (here, *here.parents))
    ):
        if (table := _table(path)) is not None:
            try:
                return _defaults(group.commands, table, Path(os.path.relpath(path.parent)))
            except UsageError as error:
                raise UsageError(f"{path}, [tool.portproof]: {error}") from None
    return {}


def _table(path: Path) -> Any:
    from portproof.conformance.files.userfiles import read_toml

    tools = read_toml(path).get("tool", {})
    tools = tools if isinstance(tools, dict) else {}
    for name in tools.keys() - {"portproof"}:
        if name.lower().replace("-", "").replace("_", "") == "portproof":
            raise UsageError(f"{path}: {unknown('table', f'tool.{name}', ['tool.portproof'])}")
    return tools.get("portproof")


def _defaults(commands: Mapping[str, Any], table: Any, folder: Path) -> dict[str, dict[str, Any]]:
    if not isinstance(table, dict):
        raise UsageError("it must be a table")
    keys = {name: _keys(command) for name, command in commands.items()}
    found: dict[str, dict[str, Any]] = {name: {} for name in commands}

    def put(names: list[str], key: str, value: Any) -> None:
        takers = [name for name in names if key.replace("_", "-") in keys[name]]
        if not takers:
            choices = {choice for name in names for choice in keys[name]}
            raise unknown("key", key, choices | (set(commands) if len(names) > 1 else set()))
        for name in takers:
            parameter = keys[name][key.replace("_", "-")]
            found[name][parameter.name] = _value(commands[name], parameter, key, value, folder)

    for key, value in sorted(table.items(), key=lambda item: item[0] in commands):
        if key in commands and isinstance(value, dict):
            for item in value.items():
                put([key], *item)
        else:
            put([name for name in _sharing(key) if name in commands], key, value)
    return found


def _sharing(key: str) -> tuple[str, ...]:
    """The commands that a key at the top of the table is for."""
    if key in ("model", "models"):
        return _MODELLED
    if key == "ignore":
        return ("advise",)
    return (*_SHARING, *_DESCRIBING) if key.replace("_", "-").startswith("op-file") else _SHARING


def _keys(command: Any) -> dict[str, Any]:
    """A flag without its dashes; and for what may be given many times, its plural too."""
    keys = {}
    for parameter in command.params:
        flags = [flag[2:] for flag in parameter.opts if flag.startswith("--")]
        if flags or parameter.name == "backends":
            keys.update(dict.fromkeys([*flags, parameter.name.replace("_", "-")], parameter))
    return keys


def _value(command: Any, parameter: Any, key: str, value: Any, folder: Path) -> Any:
    many = parameter.multiple or parameter.nargs == -1
    items = value if many and isinstance(value, list) else [value]
    is_flag = getattr(parameter, "is_flag", False)
    for item in items:
        if is_flag != isinstance(item, bool) or not isinstance(item, (str, int, float)):
            wanted = "true or false" if is_flag else "text or a number"
            raise UsageError(f"{key} is {item!r}; it must be {wanted}")
    items = [item if is_flag else _placed(parameter.name, str(item), folder) for item in items]
    value = items if many else items[0]
    try:
        parameter.process_value(typer.Context(command), value)
    except typer.BadParameter as error:
        raise UsageError(f"{key}: {error.message}") from None
    return value


def _placed(name: str, text: str, folder: Path) -> str:
    """A relative path counts from the settings file."""
    what, _, place = text.partition("@")
    if name in ("backends", "against") and place and (folder / place).is_file():
        return f"{_placed(name, what, folder)}@{folder / place}"
    is_path = name in _PATHS or (name in ("python", "models") and (folder / text).exists())
    is_port = name in ("backends", "against") and (folder / text.partition("@")[0]).is_file()
    return str(folder / os.path.expanduser(text)) if is_path or is_port else text
