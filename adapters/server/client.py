"""Requests to a server that may be in production: few, small, and only to the address given."""

from __future__ import annotations

import asyncio
import contextlib
import json
import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from portproof.adapters.server.address import KEY, Credentials
from portproof.adapters.signals import CannotCheck

AT_ONCE = 4
_LARGEST_REPLY = 4_000_000
#: How often one request is sent to a server that says it is busy, and the longest wait for it.
_TRIES, _LONGEST_WAIT = 6, 120.0
#: A gateway's words for a server that is not there, which say nothing about the request.
_AWAY = (502, 503, 504)


class NoReply(CannotCheck):
    """The server took the request, and sent nothing in time."""


class Halted(CannotCheck):
    """No further request would fare better, so none is sent."""


@dataclass(frozen=True)
class Request:
    #: Relative to the base address.
    path: str
    #: httpx's arguments for its body. Without any it is a GET.
    body: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class Reply:
    status: int
    #: The object that a success holds.
    json: dict[str, Any]
    #: A failure's status and message.
    error: str = ""
    #: From sending the request to the reply's last byte, without any wait before it.
    seconds: float = 0.0


class Client:
    """Raises `CannotCheck` for whatever is no answer to the request itself."""

    def __init__(
        self, address: str, timeout: float, most: int, progress: Callable[[str], None]
    ) -> None:
        self.address, self.timeout, self.most, self.sent = address, timeout, most, 0
        self._progress, self._credentials = progress, Credentials.of(address)
        self._tls = httpx.create_ssl_context() if address.startswith("https") else False
        self._not_before = 0.0
        self._halted: Halted | None = None

    def send(self, request: Request) -> Reply:
        return self.together([request])[0]

    def together(self, requests: Sequence[Request]) -> list[Reply]:
        if self._halted:
            raise self._halted
        try:
            return asyncio.run(self._all(requests))
        except Halted as halted:
            self._halted = halted
            raise

    def aside(self, request: Request) -> Reply:
        """For a path outside the API, where a gateway's refusal says nothing of the others."""
        return asyncio.run(self._all([request]))[0]

    def halt(self, why: str) -> None:
        self._halted = Halted(why)

    def hidden(self, text: object, limit: int = 300) -> str:
        return " ".join(self._credentials.hidden(str(text)).split())[:limit]

    async def _all(self, requests: Sequence[Request]) -> list[Reply]:
        headers = {"Accept": "application/json", "Accept-Encoding": "identity"}
        if self._credentials.authorization:
            headers["Authorization"] = self._credentials.authorization
        # A proxy would read the key in a plain request, so only TLS goes through one.
        how = {"verify": self._tls, "trust_env": bool(self._tls), "timeout": None}
        turns = asyncio.Semaphore(AT_ONCE)
        async with httpx.AsyncClient(headers=headers, **how) as http:  # type: ignore[arg-type]

            async def one(request: Request) -> Reply:
                async with turns:
                    return await self._patiently(http, request)

            found = await asyncio.gather(*map(one, requests), return_exceptions=True)
        errors = [each for each in found if isinstance(each, BaseException)]
        if errors:
            raise next((error for error in errors if isinstance(error, Halted)), errors[0])
        return [each for each in found if isinstance(each, Reply)]

    async def _patiently(self, http: httpx.AsyncClient, request: Request) -> Reply:
        for attempt in range(_TRIES):
            while (wait := self._not_before - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            if self.sent >= self.most:
                raise Halted(f"not tried, since the limit of {self.most:,} requests was reached")
            self.sent += 1
            began = time.monotonic()
            response, data = await self._exchange(http, request)
            asked = _seconds(response.headers.get("Retry-After"))
            if response.status_code != 429 and (response.status_code != 503 or asked is None):
                return self._read(response, data, time.monotonic() - began)
            wait = 2.0**attempt if asked is None else asked
            if wait > _LONGEST_WAIT:
                raise Halted(
                    f"the server is busy ({_status(response)}), and asks for {wait:,.0f} s"
                )
            self._progress(f"the server is busy, so Portproof waits {wait:.0f} s")
            self._not_before = max(self._not_before, time.monotonic() + wait)
        raise Halted(f"the server was still busy after {_TRIES} tries ({_status(response)})")

    async def _exchange(
        self, http: httpx.AsyncClient, request: Request
    ) -> tuple[httpx.Response, bytes]:
        url = httpx.URL(f"{self.address}/").join(request.path)
        url = url.copy_with(query=self._credentials.query.encode() or None)
        begun, data = list[httpx.Response](), bytearray()

        async def receive() -> None:
            method = "POST" if request.body else "GET"
            async with http.stream(method, url, **request.body or {}) as response:
                begun.append(response)
                async for piece in response.aiter_bytes():
                    data.extend(piece)
                    if len(data) > _LARGEST_REPLY:
                        raise Halted("the server's reply does not end: it was cut off at 4 MB")

        try:
            await asyncio.wait_for(receive(), self.timeout)
        except asyncio.TimeoutError:
            limit = f"the --timeout of {self.timeout:g} s"
            if begun:
                raise Halted(f"the server's reply began, but did not end in {limit}") from None
            raise NoReply(f"the server sent no reply in {limit}") from None
        except (httpx.ConnectError, httpx.ProxyError) as error:
            raise Halted(f"cannot connect to the server: {self.hidden(_cause(error))}") from None
        except httpx.HTTPError as error:
            what = "reply was cut short" if begun else "connection closed with no reply"
            raise CannotCheck(f"the server's {what}: {self.hidden(_cause(error))}") from None
        return begun[0], bytes(data)

    def _read(self, response: httpx.Response, data: bytes, seconds: float) -> Reply:
        status, text = response.status_code, data.decode(errors="replace")
        try:
            found = json.loads(text)
        except (ValueError, RecursionError):
            found = None
        if 300 <= status < 400:
            where = self.hidden(response.headers.get("Location", "").partition("?")[0])
            raise Halted(
                f"the server redirects to {where} ({_status(response)}). A key must not follow a "
                "redirect, so name that address itself"
            )
        if response.is_success and isinstance(found, dict) and not found.get("error"):
            return Reply(status, found, seconds=seconds)
        is_page = text.lstrip().startswith("<")
        said = "an HTML page" if is_page else self.hidden(_message(found) or text)
        error = f"{_status(response)}: {said}".rstrip(": ")
        if status in (401, 403, 407):
            sent = self._credentials.authorization
            advice = "refuses these credentials" if sent else f"needs a key, given in {KEY}"
            raise Halted(f"the server {advice} ({error})")
        if status in _AWAY:
            raise CannotCheck(f"the server is unavailable ({error})")
        if response.is_success and is_page:
            raise CannotCheck("the server sent HTML in place of JSON. Is this its API's address?")
        if response.is_success and found is None:
            is_cut = text.lstrip().startswith("{")
            what = "was cut short, or is not valid JSON" if is_cut else "is not JSON"
            raise CannotCheck(f"the server's reply {what}: {said[:80]!r}")
        if response.is_success:
            raise CannotCheck(f"the server's reply is no answer ({error})")
        return Reply(status, {}, error, seconds)


def served_model(client: Client, named: str | None, likely: Sequence[str] = ()) -> dict[str, Any]:
    """The entry of `/models` that is `named`, or the only one, or the one that is `likely`."""
    reply = client.send(Request("models"))
    data = reply.json.get("data")
    models = {m["id"]: m for m in data if _has_id(m)} if isinstance(data, list) else {}
    if not models and named:
        return {"id": named}
    if not models:
        raise CannotCheck(
            f"{client.address}/models lists no model ({reply.error or 'it is empty'}). An API's "
            "address usually ends in /v1. If this one is right, name the model with --served-model"
        )
    fitting = [name for name in ([named] if named else likely) if name in models]
    if fitting or (len(models) == 1 and not named):
        return dict(models[(fitting or [*models])[0]])
    names = client.hidden(", ".join(models))
    if named:
        raise CannotCheck(f"unknown model {named!r}: the server has {names}")
    raise CannotCheck(f"the server has several models, so name one with --served-model: {names}")


def _has_id(model: Any) -> bool:
    return isinstance(model, dict) and isinstance(model.get("id"), str)


def _status(response: httpx.Response) -> str:
    return (
        f"HTTP {response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}".strip()
    )


def _message(found: Any) -> Any:
    """Servers put it at the top, or in an object under "error"."""
    while isinstance(found, dict):
        found = found.get("error") or found.get("message") or found.get("detail")
    return found


def _cause(error: BaseException) -> str:
    """The system's own words, such as "Connection refused", which httpx's wrappers drop."""
    while deeper := error.__cause__ or error.__context__:
        error = getattr(deeper, "exceptions", [deeper])[0]
    if isinstance(error, ConnectionError) and error.errno:
        return os.strerror(error.errno)
    return str(error) or type(error).__name__


def _seconds(retry_after: str | None) -> float | None:
    with contextlib.suppress(TypeError, ValueError):
        return max(0.0, float(retry_after))  # type: ignore[arg-type]
    with contextlib.suppress(TypeError, ValueError):
        return max(0.0, parsedate_to_datetime(retry_after or "").timestamp() - time.time())
    return None
