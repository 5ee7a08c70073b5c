"""The pytest plugin. Without one of its options it imports only their table, and does nothing."""

from __future__ import annotations

import pytest

from portproof.conformance.flags import FLAGS, REVERSIBLE, spelling

#: The flags of `portproof check`. Each is `--portproof-NAME` here.
_HELP = {spelling(name): flag for name, flag in FLAGS.items() if flag.in_pytest}
VALUES = tuple(name for name, flag in _HELP.items() if flag.metavar)
SWITCHES = (*(name for name in _HELP if name not in VALUES), *(f"no-{n}" for n in REVERSIBLE))


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("portproof", "Portproof, with --pyargs portproof.conformance")
    for name in (*VALUES, *SWITCHES):
        action = "append" if name in VALUES else "store_true"
        words = _HELP[name].help.replace("%", "%%") if name in _HELP else None
        group.addoption(f"--portproof-{name}", action=action, help=words)


def pytest_configure(config: pytest.Config) -> None:
    flags = [f"--{name}" for name in SWITCHES if config.getoption(f"--portproof-{name}")]
    for name in VALUES:
        values = config.getoption(f"--portproof-{name}") or ()
        flags += [value if name == "backend" else f"--{name}={value}" for value in values]
    handed = getattr(config, "workerinput", {}).get("portproof")
    if handed:
        from portproof.conformance.run.items import Runner

        config.pluginmanager.register(Runner.from_json(handed))
    elif flags and not config.getoption("help"):
        from portproof.conformance.cli.check import parse_flags
        from portproof.conformance.errors import UsageError
        from portproof.conformance.run.driver import Driver

        try:
            config.pluginmanager.register(Driver(parse_flags(flags)))
        except UsageError as error:
            raise pytest.UsageError(str(error)) from None
