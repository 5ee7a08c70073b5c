"""Starts real servers on loopback, with their telemetry off."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import time

import httpx

from portproof.adapters.process.host import environments
from portproof.adapters.process.host.target import parse_target
from portproof.adapters.vllm import engine

PATIENCE = 900
LLAMA_SERVER = shutil.which("llama-server")


def vllm(folder, log, *arguments, env=None):
    """`vllm serve` of the pinned release, on the CPU."""
    python, _ = environments.interpreter(parse_target("vllm"), print)
    command = [
        *(python, "-m", "vllm.entrypoints.cli.main", "serve", folder, "--dtype", "float32"),
        *("--enforce-eager", "--block-size", "16", "--kv-cache-memory-bytes", 64 << 20),
        *("--gpu-memory-utilization", "0.05", "--skip-mm-profiling", "--max-num-seqs", "8"),
        *arguments,
    ]
    return _serving(command, log, {**engine.environment(), **(env or {})})


def llama_cpp(model, projector, log):
    command = [LLAMA_SERVER, "--offline", "-m", model, "--mmproj", projector, "-t", "1"]
    return _serving([*command, "-c", "16384", "-ctk", "f32", "-ctv", "f32", "-fa", "off"], log, {})


@contextlib.contextmanager
def _serving(command, log, env):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    words = [*map(str, command), "--host", "127.0.0.1", "--port", str(port)]
    with (
        open(log, "w") as said,
        subprocess.Popen(
            words, env={**os.environ, **env}, stdout=said, stderr=said, start_new_session=True
        ) as process,
    ):
        try:
            deadline = time.monotonic() + PATIENCE
            while not _is_up(f"http://127.0.0.1:{port}/health"):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def _is_up(url):
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.HTTPError:
        return False
