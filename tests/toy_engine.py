"""A model in NumPy that takes the place of the reference's worker, and an engine that serves it."""

import numpy as np

from portproof.adapters.huggingface import chats
from portproof.conformance.authoring.clause import Skipped
from portproof.conformance.authoring.compare import Violation
from portproof.conformance.authoring.results import as_given
from portproof.conformance.ops._engine import decoding
from portproof.conformance.ops._engine.checkpoint import Checkpoint

PLACEHOLDER, TOKENS_AN_ITEM = 256, 20
RANDOM = np.random.default_rng(0)
ROWS, HEAD = RANDOM.normal(size=(257, 16)), RANDOM.normal(size=(16, 200))


def values(part):
    """A picture's colours come first, and a clip is a log spectrogram padded to a whole second."""
    if part["type"] != "audio":
        return np.moveaxis(part["data"], -1, 0).astype(np.float32) / 128 - 1
    samples = np.pad(part["data"], (0, -len(part["data"]) % 16_000)).reshape(-1, 160)
    power = np.abs(np.fft.rfft(samples * np.hanning(160))) ** 2
    return np.log10(power + 1e-6).T.astype(np.float32) / 4


def prompt(messages, noise=0.0):
    """The ids, and the number that each placeholder adds to its row."""
    ids, added = [], []
    for part in (part for message in messages for part in message["content"]):
        if part["type"] == "text":
            new, more = list(part["text"].encode()), 0
        else:
            own = part["values"][1] if "values" in part else values(part)
            new = [PLACEHOLDER] * TOKENS_AN_ITEM
            more = [4 * (piece.mean() + noise) for piece in np.array_split(own.ravel(), len(new))]
        ids += new
        added += list(np.broadcast_to(more, len(new)))
    return ids, added


def table(messages, answer, noise=0.0):
    """What follows each token of the prompt and of the answer."""
    ids, added = prompt(messages, noise)
    rows = ROWS[[*ids, *answer]] + np.pad(added, (0, len(answer)))[:, None]
    logits = np.tanh(rows + rows.cumsum(0) / np.sqrt(np.arange(1, len(rows) + 1))[:, None]) @ HEAD
    return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)


class Toy(Checkpoint):
    modalities = ("image", "audio")
    placeholder_ids = (PLACEHOLDER,)

    def ask(self, command, options=None, **given):
        return getattr(self, f"_{command}")(**given)

    def _ids(self, messages):
        return {"ids": prompt(messages)[0]}

    def _values(self, part):
        return {"values": values(part), "frames": None, "coarse": False}

    def _following(self, messages, answer):
        return {"logprobs": table(messages, answer)[-1]}

    def _scores(self, messages, answer):
        rows = table(messages, answer[:-1])[-len(answer) :]
        own = rows[np.arange(len(answer)), answer]
        return {"own": own, "best": rows.max(1), "best_ids": rows.argmax(1)}

    def _movement(self, messages, answer, dtype, noise):
        shift = sum(mean for _, mean in noise.values()) + 2.0**-9 * (dtype == "bfloat16")
        moved = table(messages, answer, shift) - table(messages, answer)
        return {"movement": np.abs(moved[-len(answer) :]).max()}


def decoded(part, reading=""):
    return decoding.decoded(part, reading, 16_000)


def generate(requests, new_tokens, decode=decoded, **settings):
    answers = []
    for messages in chats.with_parts(requests, decode):
        ids, logprobs = [], []
        for _ in range(new_tokens):
            row = table(messages, ids)[-1]
            ids.append(int(row.argmax()))
            logprobs.append(float(row.max()))
        answers.append((ids, logprobs))
    return answers


class Call:
    """A port, given as its functions by name."""

    def __init__(self, port, op, facet="", read=as_given, notes=None):
        self.port, self.op, self.read = port, op, read
        self.function = port["_".join(filter(None, [op, facet]))]
        self.memo, self.notes, self.places = {}, {} if notes is None else notes, set()

    def __call__(self, **arguments):
        return self.read(self.function(**arguments))

    def facet(self, name):
        return self._of(self.op, name, as_given)

    def other(self, op, facet=""):
        return self._of(op.name, facet, next(c.read for c in op.clauses if c.facet == facet))

    def _of(self, op, facet, read):
        has = "_".join(filter(None, [op, facet])) in self.port
        return Call(self.port, op, facet, read, self.notes) if has else None


def tried(op, name, **port):
    """The violations of a clause by the names of their cases, and its notes."""
    clause = op.clause(f"{op.name}.{name}")
    call, found, judged = Call(port, op.name, clause.facet, clause.read), {}, 0
    for case in clause.cases.fixed("quick"):
        try:
            clause.check(call, case)
        except Skipped:
            continue
        except Violation as violation:
            found[case.name] = violation
        judged += 1
    assert judged
    return found, list(call.notes.values())
