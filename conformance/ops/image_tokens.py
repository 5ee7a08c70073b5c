"""The clauses of `image_tokens`, which runs only with `--model`."""

from portproof.conformance.ops._model_tokens import Standard, token_op


def image_tokens(height: int, width: int) -> int:
    """The placeholders that one RGB image takes in a prompt, which the encoder's rows replace.

    Tokens that mark its start, its end or a row of tiles do not count.

    The right count is that of the Hugging Face processor, for the model that `--model` names. An
    input that it refuses is not judged.
    """
    raise NotImplementedError


op = token_op(image_tokens, Standard("image"))
