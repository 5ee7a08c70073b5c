"""A tiny checkpoint is laid out as the released ones that TensorRT-LLM reads."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from safetensors.numpy import load_file, save_file

from portproof.adapters.tensorrt_llm import _folders

ROPE = {
    "full_attention": {"rope_theta": 1e6, "rope_type": "linear", "factor": 8},
    "sliding_attention": {"rope_theta": 1e4, "rope_type": "default"},
}
FILES = {
    "config.json": {
        "model_type": "gemma3",
        "auto_map": {"AutoConfig": "someone/else--code.Config"},
        "tie_word_embeddings": True,
        "text_config": {"vocab_size": 320, "rope_parameters": ROPE},
        "vision_config": {"model_type": "siglip_vision_model"},
    },
    "processor_config.json": {"image_seq_length": 9, "image_processor": {"size": 4}},
    "tokenizer_config.json": {
        "tokenizer_class": "TokenizersBackend",
        "bos_token": "<s>",
        "boi_token": "<boi>",
    },
}


def test_for_transformers_4_and_with_no_remote_code(tmp_path, monkeypatch):
    for name, contents in FILES.items():
        (tmp_path / name).write_text(json.dumps(contents))
    save_file({"vision_tower.w": np.ones(2), "head": np.ones(1)}, tmp_path / "model.safetensors")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    base, resolve = SimpleNamespace(SPECIAL_TOKENS_ATTRIBUTES=["bos_token"]), _folders.resolve
    monkeypatch.setattr(_folders, "resolve", lambda n: base if "Tokenizer" in n else resolve(n))
    monkeypatch.setattr(_folders.building, "version", lambda: "4.53.1")

    with _folders.of_checkpoint(str(tmp_path)) as folder:
        read = {file.stem: json.loads(file.read_text()) for file in Path(folder).glob("*.json")}
        weights = load_file(Path(folder, "model.safetensors"))

    assert "auto_map" not in read["config"] and read["config"]["vocab_size"] == 320
    assert read["config"]["text_config"] == {
        "vocab_size": 320,
        "torch_dtype": "bfloat16",
        "tie_word_embeddings": True,
        "rope_theta": 1e6,
        "rope_local_base_freq": 1e4,
        "rope_scaling": {"rope_type": "linear", "factor": 8},
    }
    assert read["preprocessor_config"] == {"size": 4}
    assert read["processor_config"] == {"image_seq_length": 9}
    assert read["tokenizer_config"]["extra_special_tokens"] == {"boi_token": "<boi>"}
    assert set(weights) == {"vision_tower.vision_model.w", "head"}
    assert set(read["model.safetensors.index"]["weight_map"]) == set(weights)
    assert before == {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert not Path(folder).exists()
