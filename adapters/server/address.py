"""A server's address, kept apart from the credentials that were typed with it."""

from __future__ import annotations

import base64
import json
import os
import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote, urlsplit

from portproof.adapters.process.protocol.secrets import MASK, masked

KEY = "PORTPROOF_API_KEY"
#: By address: the user, password and query that were typed with it. A run's other processes are
#: told only the address, and inherit this.
_TYPED = "PORTPROOF_TYPED_CREDENTIALS"
_ENDPOINT = re.compile(r"(/(chat/completions|completions|models|audio/transcriptions))?/*$")


class BadAddress(ValueError):
    """Its message never has the address, in which a password may stand anywhere."""


def is_address(text: str) -> bool:
    return bool(re.match(r"\s*\w+://", text))


def public(text: str) -> str:
    """The API's base address without its credentials, which `Credentials.of` then has."""
    try:
        url = urlsplit(text.strip())
        is_whole = url.hostname and url.port != 0 and "@" not in url.path + url.query + url.fragment
    except ValueError:
        is_whole = False
    if not is_whole or url.scheme not in ("http", "https"):
        raise BadAddress(
            "a server's address must be like http://HOST:PORT/v1, or https. "
            "A / ? or # in a password must be percent-encoded"
        )
    user, _, host = url.netloc.rpartition("@")
    address = f"{url.scheme}://{host}{_ENDPOINT.sub('', url.path, count=1) or '/v1'}"
    if user or url.query:
        os.environ[_TYPED] = json.dumps({**_typed(), address: [user, url.query]})
    return address


def _typed() -> dict[str, list[str]]:
    return dict(json.loads(os.environ.get(_TYPED, "{}")))


@dataclass(frozen=True, repr=False)
class Credentials:
    authorization: str | None
    query: str
    #: Each secret, as a server might repeat it.
    secrets: list[str]

    @classmethod
    def of(cls, address: str) -> Credentials:
        """A user and password in the address come before the key."""
        user, query = _typed().get(address, ("", ""))
        name, _, password = map(unquote, user.partition(":"))
        basic = base64.b64encode(f"{name}:{password}".encode()).decode() if user else ""
        key = os.environ.get(KEY, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise BadAddress(f"{KEY} has a character that no HTTP header can hold")
        header = f"Basic {basic}" if user else f"Bearer {key}" if key else None
        values = (value for _, value in parse_qsl(query))
        return cls(header, query, [key, basic, user, password or name, query, *values])

    def hidden(self, text: str) -> str:
        """A server's words, without any secret that they repeat."""
        for secret in sorted(filter(None, self.secrets), key=len, reverse=True):
            apart = r"(?<!\w){}(?!\w)" if len(secret) < 6 else "{}"  # It may be part of any word.
            text = re.sub(apart.format(re.escape(secret)), MASK, text)
        return masked(text)
