"""Generates text with SmolLM2, or another model of Llama's architecture with tied embeddings."""

import time
from collections.abc import Sequence
from typing import Any

import ktune
import numpy as np
from common import fetch, parser, read_config, read_weights, record_and_tune
from numpy.typing import NDArray
from tokenizers import Tokenizer

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CHAT = "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n"


def in_four_bits(bits: NDArray[np.uint16]) -> ktune.Packed:
    host = ktune.Device("cpu0", backend="cpu")
    numbers = np.empty(bits.shape, np.float32)
    host.cast(host.upload(bits, "bf16"), numbers)
    format = ktune.Format("q4u", bits.shape, block=(1, 32), scale_type="f16")
    packed = ktune.Packed(format, np.empty(format.bytes, np.uint8))
    format.quantize(numbers, packed.data)
    return packed


class Linear:
    """Several matrices that take the same input are stacked, and multiplied as one."""

    def __init__(self, device: ktune.Device, parts: Sequence[NDArray[Any]], packs: bool) -> None:
        stacked, self.device = np.concatenate(parts), device
        self.weights: ktune.Weights | ktune.Tensor
        if packs:
            self.weights = device.prepare_weights(in_four_bits(stacked))
        else:
            self.weights = device.upload(stacked, "bf16").transpose()

    def __call__(self, x: ktune.Tensor, out: ktune.Tensor, adds: bool = False) -> None:
        residual = out if adds else None
        if isinstance(self.weights, ktune.Weights):
            self.device.qgemm(x, self.weights, out, residual=residual)
        else:
            self.device.gemm(x, self.weights, out, residual=residual)


class Layer:
    def __init__(self, model: "Llama", weights: dict[str, Any], index: int, packs: bool) -> None:
        def named(*names: str) -> list[Any]:
            return [weights[f"model.layers.{index}.{name}.weight"] for name in names]

        device = model.device
        norms = named("input_layernorm", "post_attention_layernorm")
        self.first_norm, self.second_norm = (device.upload(norm, "bf16") for norm in norms)
        self.qkv = Linear(device, named(*(f"self_attn.{x}_proj" for x in "qkv")), packs)
        self.out = Linear(device, named("self_attn.o_proj"), packs)
        self.gate_up = Linear(device, named("mlp.gate_proj", "mlp.up_proj"), packs)
        self.down = Linear(device, named("mlp.down_proj"), packs)
        # The heads of K, and then those of V.
        self.cache = device.empty((2 * model.kv_heads, model.capacity, model.d), "bf16")


class Llama:
    def __init__(self, device: ktune.Device, model: str, packs: bool, capacity: int) -> None:
        config, weights = read_config(model), read_weights(model)
        if not config["tie_word_embeddings"] or config.get("rope_scaling"):
            raise SystemExit("this example needs tied embeddings, and RoPE with no scaling")
        self.device, self.capacity, self.epsilon = device, capacity, config["rms_norm_eps"]
        self.heads, self.kv_heads = config["num_attention_heads"], config["num_key_value_heads"]
        self.width, self.inner = config["hidden_size"], config["intermediate_size"]
        self.d, self.end = self.width // self.heads, config["eos_token_id"]
        self.layers = [Layer(self, weights, i, packs) for i in range(config["num_hidden_layers"])]
        self.embedding = device.upload(weights["model.embed_tokens.weight"], "bf16")
        self.last_norm = device.upload(weights["model.norm.weight"], "bf16")
        self.angles = device.upload(ktune.rope_tables(config["rope_theta"], capacity, self.d // 2))
        self.logits = device.empty((1, config["vocab_size"]))
        self.token = device.empty(1, "i32")

    def forward(self, tokens: ktune.Tensor, places: ktune.Tensor) -> None:
        """Adds tokens to the cache, and leaves the next in `self.token`.

        `places` has their positions, and then the number of tokens so far, these included.
        """
        device, (count,) = self.device, tokens.shape
        x, normed, mixed = (device.empty((count, self.width), "bf16") for _ in range(3))
        qkv = device.empty((count, (self.heads + 2 * self.kv_heads) * self.d), "bf16")
        gate_up = device.empty((count, 2 * self.inner), "bf16")
        gated = device.empty((count, self.inner), "bf16")

        def by_heads(rows: ktune.Tensor) -> ktune.Tensor:
            return rows.reshape(count, -1, self.d).transpose(1, 0, 2)

        q, kv = by_heads(qkv)[: self.heads], by_heads(qkv)[self.heads :]
        turning = places[:-1], self.angles[0], self.angles[1]
        device.gather(self.embedding, tokens, x)
        for layer in self.layers:
            device.rms_norm(x, normed, layer.first_norm, epsilon=self.epsilon)
            layer.qkv(normed, qkv)
            device.rope(q, *turning, q)
            device.rope(kv, *turning, layer.cache, starts=places[:1], turned_heads=self.kv_heads)
            k, v = layer.cache[: self.kv_heads], layer.cache[self.kv_heads :]
            device.attention(q, k, v, by_heads(mixed), lengths=places[-1:], causal="end")
            layer.out(mixed, x, adds=True)
            device.rms_norm(x, normed, layer.second_norm, epsilon=self.epsilon)
            layer.gate_up(normed, gate_up)
            device.swiglu(gate_up[:, : self.inner], gate_up[:, self.inner :], gated)
            layer.down(gated, x, adds=True)
        device.rms_norm(x[-1:], normed[:1], self.last_norm, epsilon=self.epsilon)
        device.gemm(normed[:1], self.embedding.transpose(), self.logits)
        device.argmax(self.logits, self.token)

    def generate(self, prompt: Sequence[int]) -> tuple[list[int], float]:
        """The likeliest tokens until the cache is full, and the seconds that each step took."""
        device = self.device
        places = np.arange(self.capacity + 1, dtype=np.int32)
        self.forward(
            device.upload(np.array(prompt, np.int32)), device.upload(places[: len(prompt) + 1])
        )
        tokens = [int(self.token.numpy()[0])]

        # One graph serves every step, since the token and its place are read on the device.
        place = device.empty(2, "i32")
        with device.capture() as step:
            self.forward(self.token, place)
        began = time.perf_counter()
        for position in range(len(prompt), self.capacity):
            if tokens[-1] == self.end:
                break
            place.write(places[position : position + 2])
            step.launch()
            tokens.append(int(self.token.numpy()[0]))
        return tokens, (time.perf_counter() - began) / max(1, len(tokens) - 1)


def main() -> None:
    options = parser(__doc__, MODEL)
    options.add_argument("--bits", type=int, choices=(16, 4), default=16, help="of a weight")
    options.add_argument("--tokens", type=int, default=64, help="the most to generate")
    options.add_argument("prompt", nargs="?", default="Why is the sky blue?")
    given = options.parse_args()
    tokenizer = Tokenizer.from_file(str(fetch(given.model, "tokenizer.json")))
    prompt = tokenizer.encode(CHAT.format(given.prompt)).ids

    def run(device: ktune.Device) -> str:
        model = Llama(device, given.model, given.bits == 4, len(prompt) + given.tokens - 1)
        tokens, seconds = model.generate(prompt)
        return f"{seconds * 1e3:.2f} ms a token\n{tokenizer.decode(tokens)}"

    record_and_tune(given, run)


if __name__ == "__main__":
    main()
