"""A model's processor and estimator in transformers, asked how many placeholders an item takes."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from portproof.adapters.huggingface import AXES, Modality, Model, blanks, building
from portproof.adapters.huggingface.blanks import Size

Options = Mapping[str, Any]

PARTS: dict[Modality, tuple[str, ...]] = {
    "image": ("image_processor",),
    "video": ("video_processor",),
    "audio": ("feature_extractor", "audio_processor"),
}
_ESTIMATED = {"image": "image_sizes", "video": "video_sizes", "audio": "audio_lengths"}
ESTIMATOR = "_get_num_multimodal_tokens"
#: An item of each modality that every family takes.
ORDINARY: dict[Modality, Size] = {"image": (480, 640), "video": (4, 336, 448), "audio": (40_000,)}


class Family:
    """transformers can take the rows of a thin PIL image for its colours. That is a defect in a
    backend, and must not spoil the standard, so the publisher's family gets arrays instead."""

    def __init__(
        self, model: Model, spelled: Iterable[str] = (), *, publishers: bool = False
    ) -> None:
        self.publishers = publishers
        built = building.build(model, spelled)
        self.model, self.config, self.processor = model, built.config, built.processor
        self.recipe, self.filled_in = built.recipe, built.filled_in
        self.tokenizer = self.processor.tokenizer
        if not (model.remote_code and "auto_map" in model.files.get(building.CONFIG, {})):
            self._share_token_ids()

    @property
    def modalities(self) -> list[Modality]:
        """Those for which the processor has a part and a placeholder."""
        return [
            modality
            for modality in AXES
            if self.part(modality) is not None
            and (self._placeholders(modality) or modality == self.recipe.by_encoder)
        ]

    def part(self, modality: Modality) -> Any:
        """The image processor, video processor or feature extractor."""
        parts = (getattr(self.processor, name, None) for name in PARTS[modality])
        return next((part for part in parts if part is not None), None)

    def placeholder_ids(self, modality: Modality) -> list[int]:
        return list(self.tokenizer.convert_tokens_to_ids(self._placeholders(modality)))

    def process(
        self, modality: Modality, sizes: Sequence[Size], options: Options, real: bool
    ) -> Any:
        """The model's inputs for a batch of prompts, each with one item."""
        if self.publishers and all(map(blanks.is_thin, sizes)):
            with contextlib.suppress(TypeError):  # Some processors take only PIL images.
                return self._call(modality, sizes, list(map(blanks.colours_first, sizes)), options)
        items = [blanks.item(modality, size, real=real) for size in sizes]
        return self._call(modality, sizes, items, options)

    def _call(
        self, modality: Modality, sizes: Sequence[Size], items: list[Any], options: Options
    ) -> Any:
        arguments: dict[str, Any] = {"return_tensors": None if self.recipe.scans_ids else "pt"}
        marker = self.recipe.prompt.get(modality, self._token(f"{modality}_token"))
        if marker is not None:
            arguments["text"] = [marker] * len(sizes)
            if len(sizes) > 1:
                arguments["text_kwargs"] = {"padding": True}
        if modality == "image":
            arguments["images"] = items if self.recipe.flat else [[item] for item in items]
        elif modality == "video":
            about = list(map(blanks.metadata, sizes))
            arguments.update(videos=items, video_metadata=about, do_sample_frames=False)
        else:
            named = inspect.signature(self.processor.__call__).parameters
            arguments["audios" if "audios" in named and "audio" not in named else "audio"] = items
            arguments["sampling_rate"] = self.part("audio").sampling_rate
        made = self.processor(**{**arguments, **self.recipe.call.get(modality, {}), **options})
        return made.convert_to_tensors("pt") if self.recipe.scans_ids else made

    def written(
        self, modality: Modality, sizes: Sequence[Size], options: Options, *, real: bool = False
    ) -> list[tuple[int, int]]:
        """For each item, its placeholders, and all the tokens that its marker became."""
        made = blanks.cheaply(lambda real: self.process(modality, sizes, options, real), real=real)
        ids, wanted = np.asarray(made["input_ids"]), self.placeholder_ids(modality)
        spans = (ids != self.tokenizer.pad_token_id).sum(-1)
        return list(zip(np.isin(ids, wanted).sum(-1).tolist(), spans.tolist(), strict=True))

    def has_estimator(self, modality: Modality) -> bool:
        estimator = getattr(self.processor, ESTIMATOR, None)
        if estimator is None or _ESTIMATED[modality] not in inspect.signature(estimator).parameters:
            return False
        try:
            return self.estimated(modality, [ORDINARY[modality]], {}) is not None
        except Exception:
            return True  # The clauses will report it.

    def estimated(self, modality: Modality, sizes: Sequence[Size], options: Options) -> Any:
        given = [size[0] if modality == "audio" else list(size) for size in sizes]
        arguments = {_ESTIMATED[modality]: given, **self.recipe.call.get(modality, {}), **options}
        found = getattr(self.processor, ESTIMATOR)(**arguments)
        return getattr(found, f"num_{modality}_tokens")

    def _token(self, name: str) -> str | None:
        found = getattr(self.processor, name, None) or getattr(self.tokenizer, name, None)
        return None if found is None else str(found)

    def _placeholders(self, modality: Modality) -> list[str]:
        own = filter(None, [self._token(f"{modality}_token")])
        return list(self.recipe.placeholders.get(modality) or own)

    def _share_token_ids(self) -> None:
        """The config's ids are the published tokenizer's, so it is given ours in their place."""
        for config in building.configs_in(self.config):
            for name, token in self.recipe.ids.items():
                if name in vars(config):
                    setattr(config, name, self.tokenizer.convert_tokens_to_ids(token))
            for name in list(vars(config)):
                stem = name.removesuffix("_id").removesuffix("_index")
                if stem == name or not stem.endswith("_token") or stem[:3] in ("bos", "eos", "pad"):
                    continue
                modality: Any = stem.removesuffix("_token")
                tokens = self._placeholders(modality)
                if modality == "video" and tokens == self._placeholders("image"):
                    tokens = list(filter(None, [self._token(stem)]))
                if tokens:
                    setattr(config, name, self.tokenizer.convert_tokens_to_ids(tokens[0]))
