"""`--help`, in plain text: the flags in their groups, each with its whole name."""

from __future__ import annotations

from collections import defaultdict
from enum import Enum
from typing import Any

from typer.core import TyperCommand, TyperGroup


class Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = (one for one in self.get_params(ctx) if one.param_type_name == "argument")
        return ["[OPTIONS]", *map(_argument, arguments)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        _write(self.get_params(ctx), formatter)


class Group(TyperGroup):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, one.help or "") for name, one in self.commands.items()])
        _write(self.get_params(ctx), formatter)


def _write(parameters: list[Any], formatter: Any) -> None:
    groups: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for one in parameters:
        if one.param_type_name == "argument":
            groups["Arguments"].append((_argument(one), one.help or ""))
        elif not one.hidden:
            title = getattr(one, "rich_help_panel", None)  # Click's own --help has none.
            groups[title or "Options"].append((_spelling(one), _words(one)))
    for title, rows in groups.items():
        with formatter.section(title):
            formatter.write_dl(rows, col_max=24)


def _argument(argument: Any) -> str:
    name = argument.name.upper() if argument.required else f"[{argument.name.upper()}]"
    return str(argument.metavar or name + "..." * (argument.nargs == -1))


def _spelling(option: Any) -> str:
    names = ", ".join([*sorted(option.opts, key=len), *option.secondary_opts])
    if option.is_flag:
        return names
    default = option.default
    choices = "|".join(one.value for one in type(default)) if isinstance(default, Enum) else None
    return f"{names} {option.metavar or choices or option.name.upper()}"


def _words(option: Any) -> str:
    default = getattr(option.default, "value", option.default)
    if option.is_flag or default in (None, (), []):
        return str(option.help or "")
    shown = f"{default:g}" if isinstance(default, float) else default
    return f"{option.help or ''} Default: {shown}.".strip()
