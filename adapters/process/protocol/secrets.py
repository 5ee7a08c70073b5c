"""Masks the environment's secrets in text that Portproof captures, before that is cut or kept."""

from __future__ import annotations

import functools
import json
import os
import re
from urllib.parse import quote, unquote

MASK = "***"
#: The words that mark a variable as a secret, as in HF_TOKEN, PGPASSWORD and AWS_SECRET_ACCESS_KEY.
_NAME = re.compile(
    r"(TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|APIKEY|AUTHORIZATION)(_|$)"
    r"|(^|_)(KEYS?|PASS|PAT|PSW|AUTH|COOKIE|JWT|DSN|WEBHOOK|CONNECTION_STRING)(_|$)",
    re.IGNORECASE,
)
#: A shorter value is more likely a switch or a count, and would be masked all over the text.
_SHORTEST = 6
_USER_OF_A_URL = r"(?<=://)[^\s/@]+(?=@)"
#: Secrets that are known by their form: a URL's user and password, and a Hugging Face token, which
#: `hf auth login` keeps in a file.
_FORMS = (r"(?<=://)[^\s/@:]*:[^\s/@]+(?=@)", r"\bhf_[A-Za-z0-9]{30,}")


def masked(text: str) -> str:
    return _pattern(tuple(os.environ.items())).sub(MASK, text)


def masked_setting(setting: str) -> str:
    """For KEY=VALUE from a command line, such as hf_token=..."""
    key, _, value = setting.partition("=")
    return f"{key}={MASK}" if _is_secret(key, value) else masked(setting)


def _is_secret(name: str, value: str) -> bool:
    """Not the file that holds one, nor the number of a vocabulary's token."""
    is_path = value.startswith("/") and os.path.exists(value)
    is_id = value.isdigit() and name.upper().endswith(("_ID", "_INDEX"))
    return bool(_NAME.search(name)) and len(value) >= _SHORTEST and not (is_path or is_id)


@functools.lru_cache(maxsize=1)
def _pattern(variables: tuple[tuple[str, str], ...]) -> re.Pattern[str]:
    secrets: set[str] = set()
    for name, value in variables:
        if _is_secret(name, value):
            secrets |= {value, *value.splitlines()}
        for user in re.findall(_USER_OF_A_URL, value):
            password = user.partition(":")[2] or user
            secrets |= {password, unquote(password)}
    spellings = {
        spelt
        for secret in map(str.strip, secrets)
        if len(secret) >= _SHORTEST
        for spelt in (
            secret,
            repr(secret)[1:-1],
            json.dumps(secret)[1:-1],
            quote(os.fsencode(secret), safe=""),
        )
    }
    longest_first = sorted(spellings, key=len, reverse=True)
    return re.compile("|".join([*map(re.escape, longest_first), *_FORMS]))
