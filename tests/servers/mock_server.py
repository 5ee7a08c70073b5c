"""An OpenAI-compatible server on loopback, for the faults that no real one has on demand."""

import base64
import contextlib
import io
import json
import random
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av


class Mock(ThreadingHTTPServer):
    """Answers at once and rightly, until a test replaces `complete` or sets `fault`.

    A `fault` takes the handler and the request's body, and returns true if it has replied.
    """

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}/v1"
        self.models, self.seen = ["toy"], []
        self.fault = lambda handler, body: False
        self.complete = completion
        self.over = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.over.set()
        self.shutdown()
        self.server_close()


def media(body):
    """The bytes of each item in a request."""
    parts = [part for message in body["messages"] for part in message["content"]]
    held = (part[part["type"]] for part in parts if part["type"] != "text")
    return [
        base64.b64decode(one.get("data", one.get("url", "")).rpartition(",")[2]) for one in held
    ]


def completion(body, noise=0.0):
    """Its logprobs follow from all that is in the messages."""
    seeded = random.Random(json.dumps(body["messages"]))
    steps = []
    for _ in range(body["max_tokens"]):
        logprobs = [seeded.uniform(-9, 0) + random.uniform(-noise, noise) for _ in range(5)]
        top = [{"token": f"t{n}", "logprob": logprob} for n, logprob in enumerate(logprobs)]
        steps.append({**max(top, key=lambda one: one["logprob"]), "top_logprobs": top})
    choice = {"logprobs": {"content": steps} if body.get("logprobs") else None}
    return {"choices": [choice], "usage": {"prompt_tokens": 9}}


def is_readable(data):
    with contextlib.suppress(av.FFmpegError, OSError), av.open(io.BytesIO(data)) as file:
        return any(True for _ in file.decode())
    return False


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append(self)
        if not self.server.fault(self, None):
            self.reply(200, {"data": [{"id": name} for name in self.server.models]})

    def do_POST(self):
        self.server.seen.append(self)
        self.data = self.rfile.read(int(self.headers["Content-Length"]))
        body = json.loads(self.data) if "json" in self.headers["Content-Type"] else {}
        if self.server.fault(self, body):
            return
        if all(map(is_readable, media(body))):
            self.reply(200, self.server.complete(body))
        else:
            self.reply(400, {"error": {"message": "cannot decode it"}})

    def reply(self, status, content, **headers):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"Content_Length": len(data), **headers}.items():
                self.send_header(name.replace("_", "-"), str(value))
            self.end_headers()
            self.wfile.write(data)
        return True

    def log_message(self, *arguments):
        pass
