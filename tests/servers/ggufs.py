"""Writes the tiny Qwen2.5-VL as llama.cpp's two files. conda-forge's build has no converter."""

import json

import gguf
from safetensors.numpy import load_file


def convert(folder, out):
    """Returns the paths of the language model and of the projector."""
    config = json.loads((folder / "config.json").read_text())
    weights = load_file(folder / "model.safetensors")
    paths = out / "model.gguf", out / "mmproj.gguf"
    writers = gguf.GGUFWriter(paths[0], "qwen2vl"), gguf.GGUFWriter(paths[1], "clip")
    _language(writers[0], folder, config["text_config"], weights)
    _vision(writers[1], folder, config["vision_config"], weights)
    for writer in writers:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
    return paths


def _language(writer, folder, config, weights):
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_parameters"]["rope_theta"])
    writer.add_rope_dimension_sections([*config["rope_parameters"]["mrope_section"], 0])

    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    tokens = {id: (text, gguf.TokenType.NORMAL) for text, id in tokenizer["model"]["vocab"].items()}
    tokens |= {t["id"]: (t["content"], gguf.TokenType.CONTROL) for t in tokenizer["added_tokens"]}
    rows = [
        tokens.get(id, (f"[{id}]", gguf.TokenType.UNUSED)) for id in range(config["vocab_size"])
    ]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("qwen2")
    writer.add_token_list([text for text, _ in rows])
    writer.add_token_types([kind for _, kind in rows])
    writer.add_token_merges(["never merged"])  # It needs one, and the tokenizer has none.
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template((folder / "chat_template.jinja").read_text())

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.QWEN2VL, config["num_hidden_layers"])
    for name, array in weights.items():
        if not name.startswith("visual."):
            writer.add_tensor(names.get_name(name, (".weight", ".bias")), array)


def _vision(writer, folder, config, weights):
    processor = json.loads((folder / "processor_config.json").read_text())["image_processor"]
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type(gguf.VisionProjectorType.QWEN25VL)
    writer.add_vision_use_silu(True)
    writer.add_vision_image_size(560)
    writer.add_vision_patch_size(config["patch_size"])
    writer.add_vision_embedding_length(config["hidden_size"])
    writer.add_vision_feed_forward_length(config["intermediate_size"])
    writer.add_vision_projection_dim(config["out_hidden_size"])
    writer.add_vision_block_count(config["depth"])
    writer.add_vision_head_count(config["num_heads"])
    writer.add_vision_attention_layernorm_eps(1e-6)
    writer.add_vision_n_wa_pattern(config["fullatt_block_indexes"][0] + 1)
    writer.add_vision_image_mean(processor["image_mean"])
    writer.add_vision_image_std(processor["image_std"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, config["depth"])
    for name, array in weights.items():
        if name == "visual.patch_embed.proj.weight":  # One kernel for each of a pair of frames.
            writer.add_tensor("v.patch_embd.weight", array[:, :, 0].copy())
            writer.add_tensor("v.patch_embd.weight.1", array[:, :, 1].copy())
        elif ".qkv." in name:
            for part, third in zip("qkv", array.reshape(3, -1, *array.shape[1:]), strict=True):
                writer.add_tensor(
                    names.get_name(name.replace("qkv", part), (".weight", ".bias")), third
                )
        elif name.startswith("visual.merger.mlp"):
            writer.add_tensor(name.replace("visual.merger.mlp", "mm"), array)
        elif name.startswith("visual."):
            writer.add_tensor(names.get_name(name, (".weight", ".bias")), array)
