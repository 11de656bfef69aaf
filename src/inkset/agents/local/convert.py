"""Turns SmolLM2's published weights into an 8-bit GGUF file, without PyTorch."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

INPUTS = ("config.json", "tokenizer.json", "model.safetensors")
_Q8 = gguf.GGMLQuantizationType.Q8_0


def convert(folder: Path, target: Path) -> None:
    config, tokenizer = (json.loads((folder / name).read_bytes()) for name in INPUTS[:2])
    writer = gguf.GGUFWriter(target, "llama")
    _describe_network(writer, config)
    _describe_tokenizer(writer, config, tokenizer)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, tensor in _tensors(folder / "model.safetensors"):
        if heads := rotated.get(name.split(".")[-2]):
            tensor = _interleave_halves(tensor, heads)
        renamed = names[name.removesuffix(".weight")] + ".weight"
        if tensor.ndim == 1:  # llama.cpp wants its norms unquantised
            writer.add_tensor(renamed, tensor)
        else:
            writer.add_tensor(renamed, gguf.quantize(tensor, _Q8), raw_dtype=_Q8)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    for add, key in (
        (writer.add_block_count, "num_hidden_layers"),
        (writer.add_context_length, "max_position_embeddings"),
        (writer.add_embedding_length, "hidden_size"),
        (writer.add_feed_forward_length, "intermediate_size"),
        (writer.add_head_count, "num_attention_heads"),
        (writer.add_head_count_kv, "num_key_value_heads"),
        (writer.add_layer_norm_rms_eps, "rms_norm_eps"),
        (writer.add_rope_freq_base, "rope_theta"),
    ):
        add(config[key])


def _describe_tokenizer(
    writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any]
) -> None:
    by_id = sorted((id, token) for token, id in tokenizer["model"]["vocab"].items())
    control = {added["id"] for added in tokenizer["added_tokens"]}
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([token for _, token in by_id])
    writer.add_token_types(
        [gguf.TokenType.CONTROL if id in control else gguf.TokenType.NORMAL for id, _ in by_id]
    )
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _tensors(path: Path) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """The bfloat16 tensors of a safetensors file, one at a time. NumPy has no such type."""
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        header.pop("__metadata__", None)
        body = file.tell()
        for name, entry in header.items():
            start, end = entry["data_offsets"]
            file.seek(body + start)
            upper_halves = np.frombuffer(file.read(end - start), "<u2").astype(np.uint32)
            yield name, (upper_halves << 16).view(np.float32).reshape(entry["shape"])


def _interleave_halves(weights: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Transformers rotates row i of a head with row i + half; llama.cpp, with its neighbour."""
    rows = np.arange(len(weights)).reshape(heads, 2, -1).transpose(0, 2, 1)
    return weights[rows.ravel()]
