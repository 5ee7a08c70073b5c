"""The right counts for one modality of one model, as the Hugging Face processor gives them."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from portproof.adapters.huggingface import Modality
from portproof.conformance.models.publisher import Publisher
from portproof.conformance.ops._model_tokens import Options, Outcome, Standard
from portproof.fixtures.case import Profile
from portproof.fixtures.model_inputs import MOST_FRAMES, Size

#: With no estimator to screen by, a dense sweep is cut to this many inputs in the quick profile.
_WITHOUT_ESTIMATOR = 200
#: So many disagreements are tried again on real pixels. After that, only a new smallest one is.
_CONFIRMED = 4


class Processor(Standard):
    """Remembers each answer, since every entry of every backend is asked the same."""

    def __init__(
        self,
        modality: Modality,
        publisher: Publisher,
        spec: Mapping[str, Any],
        described: Mapping[str, Any],
    ) -> None:
        super().__init__(modality)
        self._publisher, self._spec = publisher, dict(spec)
        self.settings = {**spec["settings"]["processor"], **spec["settings"][modality]}
        self.options, self._screens = described["options"], described["screens"]
        self.may_pad_hop = described["may_pad_hop"]
        self._outcomes: dict[tuple[Size, str, bool], Outcome] = {}
        self._estimates: dict[Size, int] = {}
        self._dense: set[Size] = set()
        self._confirmed: dict[str, list[int]] = {}
        #: True once real pixels have given another count than shape-only ones.
        self._needs_pixels = False

    def outcome(self, size: Size, options: Options, *, real: bool = False) -> Outcome:
        (found,) = self._each([size], options, real)
        if real and found.tokens != self._outcomes.get((size, repr(options), False), found).tokens:
            self._needs_pixels = True
        return found

    def padded(self, size: Size) -> int | None:
        if not self.may_pad_hop:
            return None
        return self.outcome((size[0] + -size[0] % self.settings["hop_length"],), {}).tokens

    def together(self, sizes: Sequence[Size]) -> list[int] | None:
        (found,) = self._ask("count", batches=[list(sizes)], options={}, real=self._needs_pixels)
        return [tokens for tokens, _ in found["counts"]] if "counts" in found else None

    def expect(self, size: Size) -> int | None:
        return self._estimates.get(size) or self.outcome(size, {}).tokens

    def foresee(self, inputs: Sequence[Mapping[str, Any]]) -> None:
        """Only a batch of the dense sweep is screened, so a user's own inputs never are."""
        sizes = list(map(self.size, inputs))
        self._estimates = {}
        if self._screens and self._dense.issuperset(sizes) and len(sizes) > _WITHOUT_ESTIMATOR:
            self._estimates = self._estimated(sizes, {})
        else:
            self._each(sizes, {}, False)

    def dense(self, profile: Profile) -> list[Size]:
        sizes = self.inputs(profile).dense
        self._dense.update(sizes)
        most = _WITHOUT_ESTIMATOR * (10 if profile == "full" else 1)
        return sizes if self._screens else sizes[:: len(sizes) // most]

    def worst(self, profile: Profile, options: Options) -> list[Size]:
        inputs = self.inputs(profile)
        aimed = [*inputs.fixed, *inputs.edges]
        if self._screens:
            sizes = [*aimed, *inputs.dense[:: 10 if options else 1]]
            counts = self._estimated([s for s in sizes if self._served(s)], options)
        else:
            sizes = list(inputs.fixed) if options else aimed
            outcomes = zip(sizes, self._each(sizes, options, False), strict=True)
            counts = {size: outcome.tokens or 0 for size, outcome in outcomes}
        ranked = sorted(counts, key=lambda size: (-counts[size], math.prod(size)))
        # The estimator may be wrong, so the largest of the fixed inputs is tried as well.
        return list(
            dict.fromkeys([*ranked[: 1 if options else 3], max(inputs.fixed, key=math.prod)])
        )

    def worth_confirming(self, size: Size, options: Options) -> bool:
        done = self._confirmed.setdefault(repr(options), [])
        worth = len(done) < (1 if options else _CONFIRMED) or sum(size) <= min(done)
        if worth:
            done.append(sum(size))
        return worth

    def _served(self, size: Size) -> bool:
        return self.modality != "video" or size[0] <= MOST_FRAMES

    def _estimated(self, sizes: list[Size], options: Options) -> dict[Size, int]:
        counts = self._ask("estimate", sizes=sizes, options=dict(options))
        return {size: count for size, count in zip(sizes, counts, strict=True) if count}

    def _each(self, sizes: Sequence[Size], options: Options, real: bool) -> list[Outcome]:
        real = real or self._needs_pixels
        keys = [(size, repr(options), real) for size in sizes]
        if new := [key for key in dict.fromkeys(keys) if key not in self._outcomes]:
            batches = [[size] for size, _, _ in new]
            replies = self._ask("count", batches=batches, options=dict(options), real=real)
            for key, reply in zip(new, replies, strict=True):
                counts = reply.get("counts")
                self._outcomes[key] = Outcome(*counts[0]) if counts else Outcome(**reply)
        return [self._outcomes[key] for key in keys]

    def _ask(self, command: str, **payload: Any) -> Any:
        return self._publisher.ask(command, spec=self._spec, modality=self.modality, **payload)
