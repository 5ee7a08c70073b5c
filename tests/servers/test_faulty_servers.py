"""A server's faults, and the care that is taken of it. No model is needed for these."""

import base64
import contextlib
import functools
import itertools
import os
import socket
import time

import pytest
from helpers import check
from servers.mock_server import Mock, completion, is_readable, media

from portproof.adapters.process.host import remote
from portproof.adapters.process.host.target import BadTarget, parse_target
from portproof.adapters.server.client import Client, Request
from portproof.adapters.signals import CannotCheck
from portproof.conformance.discovery import registry
from portproof.conformance.known import Ledger
from portproof.conformance.verdicts.checker import Checker
from portproof.conformance.verdicts.options import Options

BROKEN, MEDIA = "refuses-broken-media", "depends-on-its-media"
BEFORE, BESIDE = "not-its-predecessors-answer", "not-its-neighbours-answer"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(os, "environ", {**os.environ, "PORTPROOF_API_KEY": ""})
    with Mock() as mock:
        yield mock


def start(address, **options):
    return Options(**options).session(address).start()


def rows(server, *clauses, **options):
    settings = Options(no_shrink=True, **options)
    checker = Checker(settings.session(server.address), settings, Ledger([], {}))
    return [checker.row(registry.clause(f"generate.{name}"), "default") for name in clauses]


def on_media(reply):
    return lambda handler, body: bool(body and media(body)) and reply(handler)


@pytest.mark.parametrize("noise", [0, 0.1])
def test_a_right_server_passes_and_is_not_blamed_for_its_noise(server, noise, capsys):
    server.complete = functools.partial(completion, noise=noise)
    found = rows(server, BROKEN, MEDIA, BEFORE, BESIDE)
    assert [(row.verdict, row.ran_on) for row in found] == [("pass", None)] * 4
    assert any("vary by" in note for note in found[1].notes) == bool(noise)
    assert f"at most 400 small requests to {server.address}" in capsys.readouterr().err
    assert len(server.seen) < 200


def blind(body, noise=0.0):
    return completion({**body, "messages": "the same"}, noise)


def test_a_server_that_ignores_its_media_fails_unless_its_noise_hides_that(server):
    server.complete = blind
    assert rows(server, MEDIA)[0].verdict == "fail"
    server.complete = functools.partial(blind, noise=0.5)
    (row,) = rows(server, MEDIA)
    assert (row.verdict, "noise hides" in row.message) == ("error", True)


def test_a_predecessors_answer_fails(server):
    last = []

    def late(body):
        last.append(body["messages"])
        return completion({**body, "messages": last[-2:][0]})

    server.complete = late
    (row,) = rows(server, BEFORE)
    assert (row.verdict, "gets that one's answer" in row.failure.message) == ("fail", True)


def test_a_neighbours_answer_fails_and_few_requests_are_sent_at_once(server):
    batch, sizes = [], []

    def mixed(body):
        batch.append(body["messages"])
        time.sleep(0.05)
        first = batch[0]
        sizes.append(len(batch))
        time.sleep(0.02)
        batch.remove(body["messages"])
        return completion({**body, "messages": first})

    server.complete = mixed
    assert rows(server, BESIDE)[0].verdict == "fail"
    assert 1 < max(sizes) <= 4


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (lambda h: h.reply(500, {"error": "boom"}), "HTTP 500 Internal Server Error: boom"),
        (lambda h: h.reply(200, completion({"messages": 0, "max_tokens": 1})), "image is empty"),
        (lambda h: h.server.over.wait(), "the request hangs"),
    ],
)
def test_broken_media_must_get_a_4xx(server, reply, words):
    server.fault = lambda h, body: body and not all(map(is_readable, media(body))) and reply(h)
    (row,) = rows(server, BROKEN, timeout=3)
    assert (row.verdict, words in row.failure.message) == ("fail", True)


@pytest.mark.parametrize(
    ("kind", "said", "verdict", "declined"),
    [
        ("video_url", "At most 0 video(s) may be provided", "pass", 1),
        ("video_url", "index out of range", "fail", 0),
        ("image_url", "image input is not supported", "fail", 0),
    ],
)
def test_only_an_operators_limit_excuses_a_refusal(server, kind, said, verdict, declined):
    server.fault = lambda h, body: kind in str(body) and h.reply(400, {"message": said})
    (row,) = rows(server, MEDIA)
    assert (row.verdict, row.declined) == (verdict, declined)


@pytest.mark.parametrize("refuses", [False, True])
def test_without_logprobs_there_is_no_verdict_on_what_needs_them(server, refuses):
    server.complete = lambda body: completion({**body, "logprobs": False})
    server.fault = lambda h, body: refuses and "logprobs" in (body or ()) and h.reply(400, {})
    broken, needing = rows(server, BROKEN, MEDIA)
    assert (broken.verdict, needing.verdict) == ("pass", "error")
    assert "gives no logprobs" in needing.message


def endless(pause, piece):
    def reply(handler):
        handler.reply(200, b"{", Content_Length=10**12)
        with contextlib.suppress(ConnectionError):
            while not handler.server.over.wait(pause):
                handler.wfile.write(piece)
        return True

    return reply


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (lambda h: h.reply(401, {"error": "no"}), "needs a key, given in PORTPROOF_API_KEY"),
        (lambda h: h.reply(200, b"<!doctype html><p>Sign in"), "HTML in place of JSON"),
        (lambda h: h.reply(502, b"<html>"), r"unavailable \(HTTP 502"),
        (lambda h: h.reply(200, b'{"choi', Content_Length=99), "reply was cut short"),
        (lambda h: h.reply(200, b'{"choi'), "was cut short, or is not valid JSON"),
        (lambda h: h.reply(200, {"choices": []}), "not one chat completion"),
        (lambda h: h.reply(200, {"error": {"message": "full"}}), "no answer .*full"),
        (lambda h: h.reply(404, {"message": "no such"}), "does not know the model toy"),
        (lambda h: h.reply(429, {}, Retry_After=3600), "busy .*asks for 3,600 s"),
        (lambda h: True, "closed with no reply"),
        (endless(0, b" " * 2**16), "reply does not end"),
        (endless(0.05, b" "), "began, but did not end in the --timeout of 2 s"),
    ],
)
def test_what_is_no_answer_names_its_cause(server, reply, words):
    server.fault = lambda handler, body: body is not None and reply(handler)
    with pytest.raises(CannotCheck, match=words):
        start(server.address, timeout=2 if "timeout" in words else 30)


def test_a_server_that_goes_away_is_not_blamed_and_not_asked_again(server):
    server.fault = on_media(lambda handler: handler.reply(401, {}))
    found = rows(server, BROKEN, MEDIA)
    assert ([row.verdict for row in found], len(server.seen)) == (["error"] * 2, 3)


def test_the_model_is_the_only_one_or_else_named(server):
    server.models = ["base", "lora"]
    with pytest.raises(CannotCheck, match="name one with --served-model: base, lora"):
        start(server.address)
    with pytest.raises(CannotCheck, match="unknown model 'lor': the server has base, lora"):
        start(server.address, served_model="lor")
    for options in ({"served_model": "lora"}, {"models": ["lora"]}):
        assert start(server.address, **options).packages["server"]["label"] == "serving lora"


def test_a_busy_server_is_left_alone_for_as_long_as_it_asks(server):
    times = []

    def busy_at_first(handler, body):
        times.append(time.monotonic())
        return len(times) == 1 and handler.reply(429, {}, Retry_After=1)

    server.fault = busy_at_first
    assert Client(server.address, 30, 9, print).send(Request("models")).status == 200
    assert times[1] - times[0] >= 1


def test_no_more_requests_are_sent_than_were_announced(server, monkeypatch):
    monkeypatch.setitem(remote.MOST_REQUESTS, "quick", 7)
    (row,) = rows(server, MEDIA)
    assert (row.verdict, "limit of 7 requests" in row.message) == ("error", True)
    assert len(server.seen) == 7


def test_the_key_follows_no_redirect_and_passes_no_proxy(server):
    with Mock() as other:
        os.environ |= {"PORTPROOF_API_KEY": "k3y", "OPENAI_API_KEY": "theirs"}
        os.environ |= {"http_proxy": other.address, "no_proxy": "", "NO_PROXY": ""}
        server.fault = lambda handler, body: handler.reply(307, b"", Location=other.address)
        with pytest.raises(CannotCheck, match=f"redirects to {other.address}"):
            start(server.address)
    assert ([h.headers["Authorization"] for h in server.seen], other.seen) == (["Bearer k3y"], [])


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("http://host:8000", "http://host:8000/v1"),
        ("https://me:p@ss@host/api/v1/chat/completions?key=1", "https://host/api/v1"),
        ("http://[::1]:80/v1/", "http://[::1]:80/v1"),
    ],
)
def test_an_address_is_named_without_its_credentials(server, typed, name):
    assert parse_target(typed).anywhere == name
    assert Options(backends=[typed]).backends == [name]


@pytest.mark.parametrize(
    "typed",
    ["http://me:12/hunter2@host", "http://hunter2?@host", "htp://me:hunter2@host", "http://"],
)
def test_a_bad_address_is_not_repeated(typed):
    with pytest.raises(BadTarget, match="must be like") as caught:
        parse_target(typed)
    assert "hunter2" not in str(caught.value)


def test_credentials_are_sent_but_never_printed_or_stored(server, tmp_path):
    def echo(handler, body):
        return handler.reply(
            401, {"error": f"{handler.headers['Authorization']} {handler.path} pw!"}
        )

    server.fault = echo
    typed = server.address.replace("//", "//me:pw%21@") + "?sig=SIGNED"
    ran = check(typed, "--model", "qwen2_5_vl", cwd=tmp_path)
    basic = base64.b64encode(b"me:pw!").decode()
    assert [(h.headers["Authorization"], h.path) for h in server.seen] == [
        (f"Basic {basic}", "/v1/models?sig=SIGNED")
    ]
    assert (ran.code, "refuses these credentials (HTTP 401" in ran.text) == (3, True), ran.text
    stored = "".join(path.read_text() for path in ran.out.rglob("*") if path.is_file())
    for secret, text in itertools.product((basic, "pw!", "pw%21", "SIGNED"), (ran.text, stored)):
        assert secret not in text


def test_a_refused_connection_is_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(CannotCheck, match="cannot connect to the server: Connection refused"):
            start(f"http://127.0.0.1:{closed.getsockname()[1]}/v1")
