"""SGLang's engine is started only where a disagreement would be its own fault."""

import json

import pytest

from portproof.adapters.sglang.engine import families


@pytest.mark.parametrize(
    ("config", "why"),
    [
        ({"model_type": "qwen3_vl"}, None),
        ({"model_type": "mistral3", "vision_config": {"hidden_act": "silu"}}, None),
        ({"model_type": "mistral3", "vision_config": {"hidden_act": "gelu"}}, "asks for gelu"),
        ({"model_type": "llava"}, "does not show the ids"),
        ({"model_type": "idefics3"}, "checked only on qwen2_vl"),
    ],
)
def test_a_family_that_has_not_been_validated_is_declared(tmp_path, config, why):
    (tmp_path / "config.json").write_text(json.dumps(config))
    found = families.gap(str(tmp_path))
    assert why in found if why else found is None
