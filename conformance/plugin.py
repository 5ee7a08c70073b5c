"""The pytest plugin. Without one of its options it imports nothing and does nothing."""

from __future__ import annotations

import pytest

#: The flags of `portproof check`, which has their help. Each is `--portproof-NAME` here.
VALUES = (
    *("backend", "op", "clause", "profile", "seed", "device", "python", "source", "wrapper"),
    *("timeout", "start-timeout", "memory", "sweep-limit", "known", "write-known", "shard", "out"),
)
SWITCHES = ("strict", "no-strict", "no-tagged", "no-shrink", "no-known")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("portproof", "Portproof, with --pyargs portproof.conformance")
    for name in (*VALUES, *SWITCHES):
        flag = "BACKEND" if name == "backend" else f"--{name}"
        action = "append" if name in VALUES else "store_true"
        group.addoption(f"--portproof-{name}", action=action, help=f"as {flag} of portproof check")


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
