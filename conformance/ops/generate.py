"""The clauses of `generate`, which runs only with `--model`."""

from portproof.adapters.huggingface.chats import Messages
from portproof.conformance.ops._engine.checkpoint import Checkpoint
from portproof.conformance.ops._engine.generation import generate_op


def generate(requests: list[Messages], new_tokens: int) -> list[tuple[list[int], list[float]]]:
    """Serve some conversations together, on `model.checkpoint`. Returns `(ids, logprobs)` for each.

    Each request is a conversation as `prompt_ids` takes it. Decoding is greedy, and does not stop
    at an end token. `ids` are the `new_tokens` new ids, and `logprobs` has the logprob of each.

    The reference is transformers' plain forward pass, with no cache. It scores the backend's own
    ids, so a near tie is no failure. In float32 a logprob may be off by 2^-11. If the backend's
    `image_values` and the like are right but for rounding, the reference is given those. If it
    does not offer them, or its dtype is narrower, add twice the most that such rounding moves any
    of the reference's own logprobs.

    Each facet is optional, and a port names it as in `generate_chunked`. Those that take
    `requests` return what `generate` does.

    | Facet | Does |
    |---|---|
    | `chunked(requests, new_tokens, chunk_tokens)` | Prefills at most that many tokens a step. |
    | `cached(rounds, new_tokens)` | Empties its caches, and serves each list of requests in turn. |
    | `speculative(requests, new_tokens, draft_tokens)` | Drafts by n-grams. Logprobs may be None. |
    | `beams(messages, new_tokens, width)` | Gives each beam's `(ids, total logprob)`, best first. |
    | `prompt_logprobs(messages)` | Gives the logprob of each prompt token after the first. |
    | `bfloat16(requests, new_tokens)` | Runs in bfloat16, on a GPU. |
    | `graphs(requests, new_tokens)` | Runs with CUDA graphs, on a GPU. |
    | `dtype()` | Names the dtype of the rest: "float32", or "TF32", "bfloat16" or "float16". |
    | `noise()` | Gives how far its logprobs vary between repeats. Twice that is allowed too. |
    | `replies(requests, new_tokens)` | With any weights: each step's top `(token, logprob)`. |
    """
    raise NotImplementedError


op = generate_op(Checkpoint(), generate)
