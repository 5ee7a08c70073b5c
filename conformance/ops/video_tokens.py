"""The clauses of `video_tokens`, which runs only with `--model`."""

from portproof.conformance.ops._model_tokens import Standard, token_op


def video_tokens(num_frames: int, height: int, width: int) -> int:
    """The placeholders that one video takes in a prompt, which the encoder's rows replace.

    The frames are already sampled, two to the second, and all are used. Timestamps and other
    tokens between them do not count.

    The right count is that of the Hugging Face processor, for the model that `--model` names. An
    input that it refuses is not judged.
    """
    raise NotImplementedError


op = token_op(video_tokens, Standard("video"))
