"""Putting a prompt of `expand_placeholders` to a real Qwen-VL processor.

The processor gets a toy tokenizer in which each token is one character, and blank images and
videos that are one cell high and as many cells wide as they need placeholders.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from portproof.adapters.helpers.blanks import picture
from portproof.adapters.huggingface.building import upstream

_PADS = {"image": "Ⓘ", "video": "Ⓥ"}
_TEXT = [chr(0x4E00 + n) for n in range(256)]
_VOCABULARY = [*_PADS.values(), *_TEXT]
PATCH, MERGE = 2, 2
#: What an entry that makes a `Request` supplies.
SPELLS = {"leaves-inputs-unchanged": "spells the prompt as text, and makes its images"}


def processor(name: str) -> Any:
    from tokenizers import Regex, Tokenizer, models, pre_tokenizers

    words = [*_VOCABULARY, "<unk>"]
    toy = Tokenizer(models.WordLevel({word: id for id, word in enumerate(words)}, "<unk>"))
    toy.pre_tokenizer = pre_tokenizers.Split(Regex("."), "isolated")
    special = {f"{kind}_token": pad for kind, pad in _PADS.items()}
    sizes = {"patch_size": PATCH, "merge_size": MERGE, "do_resize": False}
    return upstream(name)(
        image_processor=upstream("Qwen2VLImageProcessor")(**sizes),
        video_processor=upstream("Qwen2VLVideoProcessor")(**sizes),
        tokenizer=upstream("PreTrainedTokenizerFast")(
            tokenizer_object=toy, unk_token="<unk>", extra_special_tokens=special
        ),
    )


def other_kinds(arguments: Mapping[str, Any]) -> str | None:
    return "the model takes only images and video" if len(set(arguments["pad_ids"])) > 2 else None


def too_varied(arguments: Mapping[str, Any]) -> str | None:
    if len(set(arguments["token_ids"])) > len(_TEXT):
        return f"this entry's toy tokenizer has {len(_TEXT)} tokens of text"
    return None


class Request:
    """A case in the toy vocabulary. Its first pad id stands for images, and a second for video."""

    def __init__(
        self, token_ids: Sequence[int], pad_ids: Sequence[int], counts: Sequence[int]
    ) -> None:
        kinds = dict(zip(dict.fromkeys(pad_ids), _PADS, strict=False))
        self._letters = {pad: _PADS[kind] for pad, kind in kinds.items()}
        self._letters.update(zip(sorted(set(token_ids) - set(kinds)), _TEXT, strict=False))
        self._kinds = [kinds[pad] for pad in pad_ids]
        self.text = "".join(self._letters[token] for token in token_ids)
        self.media: dict[str, list[Any]] = {kind: [] for kind in self._kinds}
        for kind, count in zip(self._kinds, counts, strict=True):
            blank = picture(PATCH * MERGE, PATCH * MERGE * count)
            self.media[kind].append(blank if kind == "image" else np.stack([blank] * 2))

    def answer(self, ids: Iterable[int], ranges: Mapping[str, Sequence[Any]]) -> Any:
        """The op's result, from the new prompt and the ranges of each kind of item."""
        own = {_VOCABULARY.index(letter): token for token, letter in self._letters.items()}
        numbers = ((kind, self._kinds[:n].count(kind)) for n, kind in enumerate(self._kinds))
        found = [ranges[kind][n] for kind, n in numbers if n < len(ranges.get(kind, ()))]
        return np.array([own[id] for id in ids]), found
