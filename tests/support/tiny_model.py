"""Writes a GGUF model of a few hundred kilobytes that real llama.cpp runs, and that always says the same thing."""

import gguf
import numpy as np

WIDTH = 32
CHATML = (
    "{% for each in messages %}<|im_start|>{{ each.role }}\n{{ each.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def write_model(path, says="Hello.", architecture="llama"):
    """Its one layer does nothing, so a token decides the next: `says` follows any other, and the end follows `says`."""
    kinds = gguf.TokenType
    tokens = [("<unk>", kinds.UNKNOWN), ("<s>", kinds.CONTROL), ("<|im_end|>", kinds.CONTROL)]
    tokens += [(f"<0x{byte:02X}>", kinds.BYTE) for byte in range(256)]
    tokens += [("▁", kinds.NORMAL), (says.replace(" ", "▁"), kinds.NORMAL)]
    end, reply = 2, len(tokens) - 1

    writer = gguf.GGUFWriter(path, architecture)
    writer.add_context_length(65_536)
    writer.add_block_count(1)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(WIDTH)
    writer.add_head_count(1)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("llama")
    writer.add_token_list([text for text, _ in tokens])
    writer.add_token_types([kind for _, kind in tokens])
    writer.add_token_scores([0.0] * len(tokens))
    writer.add_eos_token_id(end)
    writer.add_chat_template(CHATML)

    embedding, output = np.zeros((2, len(tokens), WIDTH), np.float32)
    embedding[:reply, 0] = embedding[reply, 1] = 1
    output[reply, 0] = output[end, 1] = 10
    writer.add_tensor("token_embd.weight", embedding)
    writer.add_tensor("output.weight", output)
    for name in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
        writer.add_tensor(f"{name}.weight", np.ones(WIDTH, np.float32))
    for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
        writer.add_tensor(f"blk.0.{name}.weight", np.zeros((WIDTH, WIDTH), np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
