"""Import paths that an earlier release had. Each still gives the module, where it now lives."""

from __future__ import annotations

import importlib
import sys
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType

_HOMES = {
    "conformance": {
        "conformance.cli": "catalogue",
        "conformance.engine": "caller checker options search sweeping tally",
        "conformance.files": "casefile exporting userfiles",
        "conformance.known": "findings findings_page regions",
        "conformance.run": "checklist driver items output plan progress recorder terminal",
    },
    "conformance.findings": {"conformance.known.findings": "embeddings long_audio tokens"},
    "adapters.host": {"adapters.protocol": "cache messages"},
    "adapters.worker": {"adapters.protocol": "values wire"},
}
MOVED = {
    "conformance.common": "conformance.ops._common",
    "conformance.drafts": "conformance.ops._drafts",
    "conformance.findings.decoding": "conformance.known.findings.tensorrt_llm",
    "conformance.records": "conformance.run.provenance",
    "conformance.sampling": "conformance.ops._sampling",
    "conformance.token_counts": "conformance.ops._token_counts",
    **{
        f"{old}.{module}": f"{new}.{module}"
        for old, homes in _HOMES.items()
        for new, modules in homes.items()
        for module in modules.split()
    },
}


class _Alias(Loader):
    def __init__(self, home: str) -> None:
        self.home = home

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(self.home)

    def get_code(self, name: str) -> CodeType:
        """For `python -m`."""
        source = f"import runpy; runpy.run_module({self.home!r}, run_name='__main__')"
        return compile(source, name, "exec")


def find_spec(name: str) -> ModuleSpec | None:
    home = MOVED.get(name.removeprefix("portproof."))
    return ModuleSpec(name, _Alias(f"portproof.{home}")) if home else None
