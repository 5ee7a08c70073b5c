"""The clauses of `prompt_ids`, which runs only with `--model`."""

from portproof.adapters.huggingface.chats import Messages
from portproof.conformance.ops._engine.checkpoint import Checkpoint
from portproof.conformance.ops._engine.prompts import prompt_op


def prompt_ids(messages: Messages) -> list[int]:
    """The ids that the model gets for one conversation, with the generation prompt.

    `messages` is in transformers' chat format. Each message has a `role`, and its `content` is a
    list of parts: `{"type": "text", "text": ...}`, or `{"type": "image", "path": ...}` and likewise
    `video` and `audio`. In the result, each item has become its placeholders and the tokens around
    them.

    The right ids are those of the Hugging Face processor in `model.checkpoint`, with its chat
    template. A video's frames may be sampled in any way that `video_values` allows.

    The facet `count` takes the same, and gives only the number of ids, as a server's usage does.
    """
    raise NotImplementedError


op = prompt_op(Checkpoint(), prompt_ids)
