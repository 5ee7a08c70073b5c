"""The faults that `engine.py` can be told to have, by the family that they are planted in.

Each group names where its faults come from. They were written before the clauses' cases were.
"""

from __future__ import annotations

FAULTS: dict[str, dict[str, str]] = {
    "qwen2_5_vl": {
        "mlx-vlm#1741": "chunk_positions_restart later_chunks_count_as_text",
        "vllm#15764": "generated_placeholder_is_an_item rows_restart_in_each_chunk",
        "sglang#35772": "one_axis_of_positions height_and_width_swapped decode_ignores_offset",
        "llama.cpp#17577": "size_rounded_down no_antialiasing bilinear no_wrappers letterboxed",
        "mlx-swift-lm#410": "linear_light linear_light_in_video",
        "vllm-omni#1362": "only_the_first_item",
        "vllm#27034": "batch_shares_an_offset",
        "seen in a stack": "video_taken_as_24_fps video_unfilled_beside_an_image never_ends"
        " logits_unscaled",
        "of the same kinds": "rows_shifted offset_too_high imagenet_mean exif_ignored"
        " blue_and_red_swapped prefix_keyed_by_ids encoder_keyed_by_shape rejected_draft_stays"
        " beams_keep_their_slots no_generation_prompt earlier_turns_dropped",
    },
    "gemma3": {
        "seen in a stack": "stale_mask",
        "of the same kinds": "causal_mask_on_an_image",
    },
    "qwen2_audio": {
        "seen in a stack": "stereo_interleaved samples_unscaled",
        "of the same kinds": "left_channel_only linear_resampling not_resampled symmetric_window"
        " last_hop_dropped",
    },
}


#: Other right ways to do the same. With "hidden", a port shows nothing but its answers.
RIGHT: dict[str, list[str]] = {
    "qwen2_5_vl": [
        "plain",
        "pillow_resize",
        "float_resize",
        "hidden",
        "other_decoders",
        "bfloat16",
    ],
    "gemma3": ["plain"],
    "qwen2_audio": ["plain", "ffmpeg_audio", "torchaudio"],
}


def names(family: str) -> list[str]:
    return " ".join(FAULTS[family].values()).split()
