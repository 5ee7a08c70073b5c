"""How long `portproof check` takes on a server that answers at once, and rightly.

The server is a mock. It repeats what a real `vllm serve` of a tiny Qwen2.5-VL answered before.
"""

from __future__ import annotations

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import httpx

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from servers import real_servers
from servers.mock_server import Mock


def cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def portproof(*arguments: object) -> str:
    began, used = time.monotonic(), cpu_seconds()
    command = [sys.executable, "-m", "portproof", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return f"{time.monotonic() - began:.1f} s, and {cpu_seconds() - used:.1f} s of CPU"


def main() -> None:
    recorded: dict[str, httpx.Response] = {}

    def repeat(handler: Any, body: Any) -> bool:
        if (key := handler.path + json.dumps(body)) not in recorded:
            url = httpx.URL(real).join(handler.path)
            recorded[key] = httpx.request(handler.command, url, json=body, timeout=600)
        return bool(handler.reply(recorded[key].status_code, recorded[key].content))

    with Mock() as mock, tempfile.TemporaryDirectory() as name:
        folder, mock.fault = Path(name), repeat
        portproof("tiny", "qwen2_5_vl", "--out", tiny := folder / "tiny")
        check = ("check", mock.address, "--model", tiny, "--timeout", 600, "--out", folder / "run")
        with real_servers.vllm(tiny, folder / "log", "--max-model-len", 8192) as real:
            portproof(*check)
        mock.seen.clear()
        took = portproof(*check)
    print(f"{len(mock.seen)} requests: {took}")


if __name__ == "__main__":
    main()
