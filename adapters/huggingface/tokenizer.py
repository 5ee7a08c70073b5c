"""A tokenizer for any family, with no download: a token for each byte, and the special ones."""

from __future__ import annotations

import inspect
import re
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from portproof.adapters.backend import resolve

_SPECIAL = re.compile(r"<[^\s<>{}\"'`(),=*?]{1,40}>|\[[A-Z_/]{3,20}\]")
_STRING = re.compile(r"\"[^\"\n]*\"")
_READ = re.compile(r"tokenizer\.(\w+_token)(?:_id)?\b(?!\()")
_OPTIONAL = re.compile(r"attr\(\s*(?:self\.)?tokenizer,\s*\"(\w+_token)(?:_id)?\"")
_PLAIN = {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "<pad>", "unk_token": "<unk>"}
_NO_TOKENS = {*_PLAIN, "add_bos_token", "add_eos_token", "convert_id_to_token"}


def source_of(cls: type) -> str:
    """The modules that define a class and its model-specific bases."""
    modules = dict.fromkeys(base.__module__ for base in cls.__mro__)
    own = [name for name in modules if name == cls.__module__ or ".models." in name]
    return "\n".join(inspect.getsource(sys.modules[name]) for name in own)


def spelled_in(source: str) -> list[str]:
    """The special tokens that source code spells out, such as "<|image_pad|>"."""
    return [token for text in _STRING.findall(source) for token in _SPECIAL.findall(text)]


def named_in(source: str) -> dict[str, str]:
    """A made-up spelling for each token that the code reads off its tokenizer, with no default."""
    names = set(_READ.findall(source)) - set(_OPTIONAL.findall(source)) - _NO_TOKENS
    return {name: f"<{name.removesuffix('_token')}>" for name in sorted(names)}


def toy(named: Mapping[str, str], spelled: Iterable[str], leading_space: bool = False) -> Any:
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers

    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    bytewise = Tokenizer(models.BPE({letter: id for id, letter in enumerate(alphabet)}, []))
    bytewise.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    bytewise.decoder = decoders.ByteLevel()
    every = {**_PLAIN, **named}
    special = list(dict.fromkeys([*every.values(), *spelled]))
    bytewise.add_special_tokens(special)
    cls = resolve("transformers:PreTrainedTokenizerFast")
    return (_with_leading_space(cls) if leading_space else cls)(
        tokenizer_object=bytewise,
        extra_special_tokens={name: every[name] for name in named if name not in _PLAIN},
        model_input_names=["input_ids", "attention_mask"],
        **{name: every[name] for name in _PLAIN},
    )


def _with_leading_space(cls: Any) -> Any:
    def call(self: Any, text: Any, **options: Any) -> Any:
        spaced = f" {text}" if isinstance(text, str) else [f" {one}" for one in text]
        return cls.__call__(self, spaced, **options)

    return type(cls.__name__, (cls,), {"__call__": call})
