"""Write a small model of the Llama architecture, with a byte-level BPE tokenizer, as GGUF.

python convert.py FOLDER OUT.gguf
"""

import json
import sys
from pathlib import Path

import gguf
import numpy
import safetensors


def convert(folder, out):
    config = json.loads((folder / "config.json").read_text())
    layers, heads = config["num_hidden_layers"], config["num_attention_heads"]
    writer = gguf.GGUFWriter(out, "llama")
    writer.add_block_count(layers)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    add_tokenizer(writer, folder, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    for name, tensor in safetensors.deserialize((folder / "model.safetensors").read_bytes()):
        assert tensor["dtype"] == "BF16"
        halves = numpy.frombuffer(tensor["data"], "<u2").reshape(tensor["shape"])
        weights = (halves.astype("<u4") << 16).view("<f4")
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            weights = interleaved(weights, config["hidden_size"] // heads)
        kind = (
            gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        )
        name = names.get_name(name, try_suffixes=(".weight",))
        writer.add_tensor(name, gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def interleaved(weights, head_size):
    """Transformers rotates the two halves of a head against each other; llama.cpp, neighbours."""
    row = numpy.arange(len(weights))
    within = row % head_size
    return weights[row - within + within // 2 + within % 2 * (head_size // 2)]


def add_tokenizer(writer, folder, config):
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    kinds = [
        gguf.TokenType.CONTROL if each in special else gguf.TokenType.NORMAL for each in tokens
    ]
    writer.add_token_types(kinds)
    writer.add_token_merges([each if isinstance(each, str) else " ".join(each) for each in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    settings = json.loads((folder / "tokenizer_config.json").read_text())
    writer.add_chat_template(settings["chat_template"])


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
