"""Fetches a model's config files from the Hugging Face hub, and never its weights."""

from __future__ import annotations

from unittest import mock

from portproof.adapters.backend import resolve
from portproof.adapters.huggingface import FILES, VOCABULARIES
from portproof.adapters.signals import CannotCheck

#: What a processor that is remote code may read: Python, and its tokenizer's files.
_WITH_CODE = ["*.py", "*.json", "*.txt", "*.jinja", "*.tiktoken", "tokenizer*.model"]
#: What a tokenizer and a chat template are kept in.
_OF_TOKENIZERS = (
    *VOCABULARIES,
    *("merges.txt", "tokenizer_config.json", "added_tokens.json", "special_tokens_map.json"),
    *("chat_template.jinja", "chat_template.json"),
)


def fetch(repository: str, *, remote_code: bool, offline: bool, tokenizer: bool = False) -> str:
    """The folder in the hub's cache that has the files. `offline` is the user's own setting."""
    client, errors = resolve("huggingface_hub:"), resolve("huggingface_hub.errors:")
    wanted = [*FILES, *_WITH_CODE * remote_code, *_OF_TOKENIZERS * tokenizer]
    with mock.patch.object(resolve("huggingface_hub.constants:"), "HF_HUB_OFFLINE", offline):
        try:
            return str(client.snapshot_download(repository, allow_patterns=wanted))
        except errors.GatedRepoError:
            why = "it is gated; accept its terms, and set HF_TOKEN"
        except errors.RepositoryNotFoundError:
            why = "the hub has no such model, or it is private and HF_TOKEN is not set"
        except (OSError, ValueError, errors.HfHubHTTPError) as error:
            why = _unreached(error.__cause__ or error, offline)
    raise CannotCheck(f"{repository} was not fetched: {why}")


def _unreached(cause: BaseException, offline: bool) -> str:
    if offline:
        return "it is not in the cache, and HF_HUB_OFFLINE is set"
    if status := getattr(getattr(cause, "response", None), "status_code", None):
        return f"the hub answered with status {status}"
    return (
        f"the hub cannot be reached ({type(cause).__name__}: {cause}), and it is not in the cache"
    )
