"""The rules by which a tiny checkpoint is derived, as far as they need no transformers."""

from types import SimpleNamespace

import jinja2
import pytest

from portproof.adapters.huggingface.tiny import agreement
from portproof.adapters.huggingface.tiny.shrinking import shrunk
from portproof.adapters.huggingface.tiny.template import chat_template

TEXT = {
    "hidden_size": 4096,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "intermediate_size": 11008,
    "num_hidden_layers": 12,
    "layer_types": ["sliding_attention", "sliding_attention", "full_attention"] * 4,
    "per_layer_config": {"02": {"head_dim": 512}, "05": {"head_dim": 512}},
    "sliding_window": 4096,
    "num_experts": 128,
    "rope_parameters": {"mrope_section": [16, 24, 24]},
}
VISION = {
    "hidden_size": 1280,
    "num_heads": 16,
    "depth": 32,
    "patch_size": 14,
    "window_size": 112,
    "out_hidden_size": 4096,
    "fullatt_block_indexes": [7, 15, 23, 31],
}


def test_a_part_keeps_its_head_size_and_every_kind_of_layer():
    small = shrunk({"text_config": TEXT, "vision_config": VISION}, TEXT)
    assert small["text_config"] == {
        **TEXT,
        "hidden_size": 256,
        "num_attention_heads": 2,
        "num_key_value_heads": 1,
        "intermediate_size": 128,
        "num_hidden_layers": 3,
        "layer_types": TEXT["layer_types"][:3],
        "per_layer_config": {"02": {"head_dim": 512}},
        "sliding_window": 48,
        "num_experts": 8,
    }
    changed = {"hidden_size": 160, "num_heads": 2, "depth": 2, "fullatt_block_indexes": [1]}
    assert small["vision_config"] == {**VISION, **changed, "out_hidden_size": 256}


def test_a_width_that_was_not_the_heads_together_stays_so():
    text = {"hidden_size": 1024, "num_attention_heads": 32, "head_dim": 64}
    small = shrunk(text, text)
    assert small["head_dim"] == 64 and small["hidden_size"] != 2 * 64


def test_tapped_layers_are_still_there():
    tower = {**VISION, "deepstack_visual_indexes": [8, 16, 24]}
    small = shrunk({"vision_config": tower}, {})["vision_config"]
    assert (small["deepstack_visual_indexes"], small["depth"]) == ([0, 1], 3)


@pytest.mark.parametrize("image, audio", [("image", "audio"), ("image_url", "input_audio")])
def test_the_template_writes_each_items_marker_in_its_place(image, audio):
    template = jinja2.Template(chat_template("<s>", {"image": '<"i">', "audio": "<a>"}))
    parts = [{"type": audio}, {"type": "text", "text": "{{ x }}"}, {"type": image}]
    messages = [{"role": "system", "content": "be"}, {"role": "user", "content": parts}]
    text = template.render(messages=messages, add_generation_prompt=True)
    assert text == '<s>system: be | user: <a>{{ x }}<"i"> | assistant:'


def test_both_settings_that_disagree_are_named():
    def found(token_id, merge):
        tower = SimpleNamespace(spatial_merge_size=2, patch_size=14)
        processor = SimpleNamespace(
            tokenizer=SimpleNamespace(get_vocab=lambda: {"<image>": 7}),
            image_processor=SimpleNamespace(merge_size=merge, patch_size=14),
        )
        config = SimpleNamespace(image_token_id=token_id, vision_config=tower)
        return agreement.disagreements(config, processor, {"image_token_id": ["<image>"]})

    assert found(7, 2) == []
    assert found(8, 1) == [
        "image_token_id is 8 in config.json, but the tokenizer has <image> at 7",
        "vision_config.spatial_merge_size is 2 in config.json, but the image processor's "
        "merge_size is 1",
    ]
