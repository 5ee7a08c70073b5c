"""Word error rate and inverse real-time factor, as the Open ASR Leaderboard defines them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from portproof.conformance.bench.speech.manifest import Recording
from portproof.conformance.errors import UsageError

#: The Open ASR Leaderboard leaves out references that are empty or say this.
_UNSCORED = ["ignore", "time", "segment", "in", "scoring"]


@dataclass(frozen=True)
class Transcript:
    """A line of the leaderboard's results manifest, with the number of chunks beside it."""

    audio_filepath: str
    duration: float
    #: From the samples in memory to the text. None when a step was emulated.
    time: float | None
    text: str
    pred_text: str
    #: None when a server cut it.
    chunks: int | None


@dataclass(frozen=True)
class Score:
    #: All the errors over all the reference's words: 0.05 for 5%.
    wer: float
    #: Seconds of audio for each second of work.
    rtfx: float | None
    words: int
    substitutions: int
    deletions: int
    insertions: int
    chunks: int | None
    audio_seconds: float


def scored(recordings: Sequence[Recording], words: Callable[[str], list[str]]) -> list[Recording]:
    """The recordings that have a reference to be scored against."""
    kept = [recording for recording in recordings if words(recording.text) not in ([], _UNSCORED)]
    if not kept:
        raise UsageError("no text in the manifest has a word to score")
    return kept


def score(transcripts: Sequence[Transcript], words: Callable[[str], list[str]]) -> Score:
    """Totals over the whole set, as on the leaderboard, where a split compound is no error."""
    import kaldialign

    counts: Counter[str] = Counter()
    for transcript in transcripts:
        reference, heard = words(transcript.text), words(transcript.pred_text)
        counts.update(kaldialign.edit_distance(reference, heard, merge_compounds=True))
    seconds = sum(transcript.duration for transcript in transcripts)
    times = [transcript.time for transcript in transcripts if transcript.time is not None]
    return Score(
        wer=counts["total"] / counts["ref_len"],
        rtfx=seconds / sum(times) if len(times) == len(transcripts) else None,
        words=counts["ref_len"],
        substitutions=counts["sub"],
        deletions=counts["del"],
        insertions=counts["ins"],
        chunks=sum(transcript.chunks or 0 for transcript in transcripts) or None,
        audio_seconds=seconds,
    )
