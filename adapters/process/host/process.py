"""One worker process: starting it, talking to it under a deadline, and being rid of it."""

from __future__ import annotations

import atexit
import codecs
import functools
import mmap
import os
import selectors
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any, NoReturn

import portproof
from portproof.adapters.process.host import machine
from portproof.adapters.process.host.wrapper import Complaint, Wrapper
from portproof.adapters.process.protocol import wire
from portproof.adapters.process.protocol.cache import cache_dir
from portproof.adapters.process.protocol.messages import Trouble
from portproof.adapters.process.protocol.secrets import masked

# Only the `portproof` package is registered. Putting its parent folder on the path would offer
# the backend the host's other packages, and running a file would offer it `adapters/numpy.py`.
REGISTER = """\
import sys
if sys.path and sys.path[0] == "": del sys.path[0]
if sys.version_info < (3, 10): sys.exit("a worker needs Python 3.10 or later: " + sys.version)
import importlib.util as util, os
folder = sys.argv.pop(1)
spec = util.spec_from_file_location(
    "portproof", os.path.join(folder, "__init__.py"), submodule_search_locations=[folder])
spec.loader.exec_module(sys.modules.setdefault("portproof", util.module_from_spec(spec)))
"""
_BOOTSTRAP = REGISTER + "from portproof.adapters.process.worker.server import main; main()"
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "TRTLLM_NO_USAGE_STATS": "1",
    "VLLM_NO_USAGE_STATS": "1",
    "WANDB_MODE": "disabled",
}
_POLL_SECONDS = 0.05
_KEPT_OUTPUT = 6000
#: The seconds that a wrapper gets to give its verdict on a worker that was lost.
_LAST_WORDS = 60.0


class Process:
    """After any `Trouble` the process is gone."""

    def __init__(
        self,
        python: str,
        wrapper: Sequence[str],
        memory: int,
        cores: Collection[int] | None,
        run_id: str,
        folder: str | None = None,
    ) -> None:
        self._memory, self._marker = memory, run_id + uuid.uuid4().hex
        self._wrapper = Wrapper(wrapper) if wrapper else None
        #: What the wrapper has against the worker, once that has ended.
        self.complaint: Complaint | None = None
        #: The end of what the worker has printed during the current request.
        self._output = ""
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        #: Replies to `post` that are still to be read.
        self._owed = 0
        their_requests, self._requests = os.pipe()
        self._replies, their_replies = os.pipe()
        self._chatter, their_chatter = os.pipe()
        self._ours = [self._requests, self._replies, self._chatter]
        try:
            with tempfile.TemporaryFile() as counters:
                counters.write(bytes(16))
                counters.flush()
                self._counters = mmap.mmap(counters.fileno(), 16)
                passed = [their_requests, their_replies, counters.fileno()]
                arguments = [portproof.__path__[0], *map(str, [*passed, int(bool(wrapper))])]
                self._process = subprocess.Popen(
                    [*wrapper, python, "-u", "-c", _BOOTSTRAP, *arguments],
                    stdin=subprocess.DEVNULL,
                    stdout=their_chatter,
                    stderr=their_chatter,
                    pass_fds=passed,
                    cwd=folder,
                    env=_environment(python, self._marker),
                    start_new_session=True,
                )
        except BaseException:
            self._close_pipes()
            raise
        finally:
            for descriptor in (their_requests, their_replies, their_chatter):
                os.close(descriptor)
        atexit.register(self.kill)
        machine.guard(self._marker, self._process.pid)
        #: The interpreter's, which under a wrapper is known only once it has said so.
        self.pid = self._process.pid
        if cores and hasattr(os, "sched_setaffinity"):
            with suppress(ProcessLookupError):
                os.sched_setaffinity(self.pid, cores)
        for descriptor in self._ours:
            os.set_blocking(descriptor, False)

    def request(
        self, command: str, payload: dict[str, Any], timeout: float, more_memory: int | None = None
    ) -> Any:
        """The reply. The timeout starts again whenever the worker begins another call."""
        self._limit = self._memory
        if more_memory is not None:
            self._limit = min(self._memory, machine.resident_bytes(self.pid) + more_memory)
        self._timeout, self._deadline = timeout, time.monotonic() + timeout
        self._counters[:8] = bytes(8)
        self._seen, self._next_poll = self._counters[:], time.monotonic() + _POLL_SECONDS
        self._drain()
        self._output = ""
        pieces = wire.encode([command, payload])
        fill = functools.partial(self._move, self._replies)
        try:
            while self._owed:
                wire.decode(fill)
                self._owed -= 1
            for piece in pieces:
                self._move(self._requests, piece)
            return wire.decode(fill)
        except (wire.Garbled, MemoryError) as error:
            self._give_up("crashed", str(error) or "the result is too large to take in")
        except BaseException:
            self.kill()  # Half a message may be on the pipe.
            raise

    def post(self, command: str) -> None:
        """Begin a command without waiting. The next request waits for it, and drops its reply."""
        with suppress(BrokenPipeError):  # The next request says how the worker died.
            os.writev(self._requests, wire.encode([command, {}]))
            self._owed += 1

    def stop(self, patience: float) -> None:
        """End the worker. Under a wrapper it ends by itself, so that the wrapper has its say."""
        try:
            if self._ours and self._wrapper:
                os.close(self._ours.pop(0))
                status = self._wait(patience)
                self.complaint = self._wrapper.complaint(status, lost=False, output=self._said())
        finally:
            self.kill()

    def kill(self) -> None:
        if self._ours:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            machine.kill_marked(self._marker)
            machine.release(self._marker)
            self._close_pipes()
            self._process.wait()
            atexit.unregister(self.kill)

    def _close_pipes(self) -> None:
        while self._ours:
            os.close(self._ours.pop())

    def _move(self, descriptor: int, buffer: memoryview) -> None:
        """Write all of the buffer to the worker, or fill all of it from the worker."""
        writing = descriptor == self._requests
        while buffer:
            try:
                size = os.write(descriptor, buffer) if writing else os.readv(descriptor, [buffer])
            except BlockingIOError:
                self._await(descriptor, selectors.EVENT_WRITE if writing else selectors.EVENT_READ)
                continue
            except BrokenPipeError:
                size = 0
            if not size:
                self._give_up("crashed", _ending(self._wait(2)))
            buffer = buffer[size:]
            self._deadline = time.monotonic() + self._timeout

    def _await(self, descriptor: int, event: int) -> None:
        with selectors.PollSelector() as selector:
            selector.register(descriptor, event)
            selector.register(self._chatter, selectors.EVENT_READ)
            while True:
                ready = [key.fd for key, _ in selector.select(_POLL_SECONDS)]
                if self._chatter in ready and not self._drain():
                    selector.unregister(self._chatter)
                if descriptor in ready:
                    return
                if time.monotonic() >= self._next_poll:
                    self._look_in()

    def _look_in(self) -> None:
        now = time.monotonic()
        self._next_poll = now + _POLL_SECONDS
        if (status := self._process.poll()) is not None:  # A child of its may hold the pipe open.
            self._give_up("crashed", _ending(status))
        if machine.resident_bytes(self.pid) > self._limit:
            self._give_up("crashed", f"it took more than {self._limit / 2**30:.3g} GiB of memory")
        if self._seen != self._counters[:]:
            self._seen, self._deadline = self._counters[:], now + self._timeout
        elif now > self._deadline:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGUSR1)  # It prints where it is.
            self._wait(0.2)
            self._give_up("hung", f"there was no answer within {self._timeout:g} s")

    def _give_up(self, kind: Any, message: str) -> NoReturn:
        index, said = int.from_bytes(self._counters[:8], sys.byteorder), self._said()
        try:
            if self._wrapper:
                # The interpreter alone. valgrind is the same process, and reports on SIGTERM.
                is_apart = self.pid != self._process.pid
                machine.signal_marked(
                    self._marker, self.pid, signal.SIGKILL if is_apart else signal.SIGTERM
                )
                status = self._wait(_LAST_WORDS if is_apart else _LAST_WORDS / 10)
                self._drain()
                self.complaint = self._wrapper.complaint(status, lost=True, output="")
        finally:
            self.kill()
        raise Trouble(kind, message, said or None, index)

    def _wait(self, seconds: float) -> int | None:
        deadline = time.monotonic() + seconds
        while self._process.poll() is None and time.monotonic() < deadline:
            self._drain()
            time.sleep(0.002)
        return self._process.returncode

    def _drain(self) -> bool:
        """Keep the end of what the worker prints. False once it can print no more."""
        try:
            chunk = os.read(self._chatter, 1 << 20)
        except BlockingIOError:
            return True
        if self._wrapper:
            self._wrapper.read(chunk)
        # Masked before it is cut, since half a secret would not be recognised.
        self._output = masked(self._output + self._decoder.decode(chunk))[-_KEPT_OUTPUT:]
        return bool(chunk)

    def _said(self) -> str:
        """What the worker printed during this request, without the frames of its own code."""
        self._drain()
        own = os.path.join(portproof.__path__[0], "adapters", "process", "worker")
        lines = self._output.splitlines()
        return "\n".join(
            line for line in lines if own not in line and 'File "<string>"' not in line
        ).strip()


def _environment(python: str, marker: str) -> dict[str, str]:
    variables = {**os.environ, **NO_TELEMETRY, machine.MARKER: marker}
    if python != sys.executable:
        for name in ("PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV"):
            variables.pop(name, None)
    if python.startswith(str(cache_dir())):
        # uv compiles no bytecode, and without it every start of vLLM takes twice as long.
        variables.pop("PYTHONDONTWRITEBYTECODE", None)
    variables["PATH"] = os.pathsep.join([os.path.dirname(python), variables.get("PATH", "")])
    return variables


def _ending(status: int | None) -> str:
    if status is None:
        return "the worker closed its pipe"
    if status >= 0:
        return f"the worker exited with status {status}"
    with suppress(ValueError):
        name = signal.Signals(-status).name
        hint = "perhaps for want of memory" if name == "SIGKILL" else signal.strsignal(-status)
        return f"the worker was killed by {name} ({hint})"
    return f"the worker was killed by signal {-status}"
