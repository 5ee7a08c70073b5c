"""The clauses of `audio_tokens`, which runs only with `--model`."""

from portproof.conformance.ops._model_tokens import Standard, token_op


def audio_tokens(num_samples: int) -> int:
    """The placeholders that one mono clip takes in a prompt, which the encoder's rows replace.

    The clip is at the model's own sampling rate. For Whisper, which has no placeholders, it is
    the encoder's rows. Qwen3-Omni and Qwen3-ASR may pad a last partial hop beside a longer clip, as
    their processors do. As in `qwen3_audio_tokens`, Qwen3-Omni may also pad it in every clip.

    The right count is that of the Hugging Face processor, for the model that `--model` names. An
    input that it refuses is not judged.
    """
    raise NotImplementedError


op = token_op(audio_tokens, Standard("audio"))
