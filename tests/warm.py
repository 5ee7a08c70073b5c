"""Runs `python -m portproof` in a fork of a process that has already imported it.

The tests run the command hundreds of times, and importing would be most of each. A fork has its
own folder, variables, output and exit code. It shares only the state that importing leaves.
"""

import functools
import gc
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
import threading

TIMEOUT = 1800
_LOCK = threading.Lock()


def _read_on_import():
    beginnings = ("PYTHON", "CI", "HYPOTHESIS", "LANG", "LC_", "LD_", "TMP")
    return {name: value for name, value in os.environ.items() if name.startswith(beginnings)}


_AT_FIRST = _read_on_import()


def can_run():
    """False while a test has changed a variable that only a new interpreter would heed."""
    return _read_on_import() == _AT_FIRST


@functools.cache
def _server():
    """It ends when this process does, and closes the socket."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        command = [sys.executable, __file__, str(theirs.fileno())]
        # Python takes its streams to be of the kind that they were as it started.
        streams = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        }
        process = subprocess.Popen(command, pass_fds=[theirs.fileno()], **streams)
    assert ours.recv(16), process.stdout.read().decode()
    return ours, process


def run(arguments, cwd, environment):
    """The exit code, and standard output and standard error together."""
    with _LOCK:
        server, _ = _server()
        reading, writing = os.pipe()
        request = json.dumps([arguments, os.path.abspath(cwd), environment])
        socket.send_fds(server, [request.encode()], [writing])
        os.close(writing)
        with open(reading) as output:
            text = output.read()
        return int(server.recv(16)), text


def _import_all():
    from portproof.conformance import cli
    from portproof.conformance.discovery import registry
    from portproof.conformance.known import catalogue
    from portproof.conformance.run import driver, terminal  # noqa: F401

    cli.group()
    registry.every_op()
    catalogue.bundled()
    gc.freeze()


def _serve(client):
    """Returns in each fork, with its request."""
    client.send(b"ready")
    while True:
        request, descriptors, *_ = socket.recv_fds(client, 2**17, 1)
        if not request:
            sys.exit()
        if not (pid := os.fork()):
            client.close()
            return *json.loads(request), *descriptors
        os.close(*descriptors)
        signal.signal(signal.SIGALRM, lambda *_, pid=pid: os.kill(pid, signal.SIGKILL))
        signal.alarm(TIMEOUT)
        status = os.waitpid(pid, 0)[1]
        signal.alarm(0)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        client.send(b"%d" % os.waitstatus_to_exitcode(status))


if __name__ == "__main__":
    del sys.path[0]
    _import_all()
    sys.argv[1:], folder, variables, output = _serve(socket.socket(fileno=int(sys.argv[1])))
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.close(output)
    os.environ.clear()
    os.environ.update(variables)
    os.chdir(folder)
    sys.path.insert(0, folder)
    runpy.run_module("portproof", run_name="__main__", alter_sys=True)
