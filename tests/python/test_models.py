"""The examples on real checkpoints, beside the same models in plain NumPy."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

EXAMPLES = Path(__file__).parents[2] / "examples/models"
sys.path.insert(0, str(EXAMPLES))
import common  # noqa: E402
import resnet  # noqa: E402
import smollm  # noqa: E402

PROMPT = [504, 3575, 282, 4649, 314]  # "The capital of France is"


def checkpoint(model):
    try:
        return common.read_config(model), common.read_weights(model)
    except OSError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"cannot get {model}: {error}")


@pytest.fixture
def fast(device):
    if device.name == "cpu0" and device.backend != "cpu":
        pytest.skip("a software device takes minutes over a whole model")
    return device


def widened(bits):
    return (bits.astype(np.uint32) << 16).view(np.float32)


def in_four_bits(w):
    """As docs/quantization.md describes q4u, in blocks of 32 with f16 scales."""

    def upwards(x):
        near = x.astype(np.float16)
        return np.where(near < x, np.nextafter(near, np.float16(np.inf)), near).astype(np.float32)

    blocks = w.reshape(-1, 32)
    offsets = -upwards(-blocks.min(1, initial=0, keepdims=True))
    scales = upwards((blocks.max(1, initial=0, keepdims=True).astype(float) - offsets) / 15)
    return (
        np.rint((blocks - offsets) / scales.astype(float)).astype("f4") * scales + offsets
    ).reshape(w.shape)


def llama_logits(config, weights, tokens, packs):
    def norm(x, name):
        return (
            x
            / np.sqrt((x * x).mean(-1, keepdims=True) + config["rms_norm_eps"])
            * widened(weights[name])
        )

    def linear(x, name):
        w = widened(weights[f"{layer}.{name}_proj.weight"])
        return x @ (in_four_bits(w) if packs else w).T

    def turned(x):
        pairs = (x[..., : d // 2] + 1j * x[..., d // 2 :]) * turns
        return np.concatenate([pairs.real, pairs.imag], -1).astype(np.float32)

    count, heads = len(tokens), config["num_attention_heads"]
    d, table = config["hidden_size"] // heads, widened(weights["model.embed_tokens.weight"])
    turns = np.exp(1j * np.outer(range(count), config["rope_theta"] ** (-np.arange(0, d, 2) / d)))
    x = table[tokens]
    for layer in (f"model.layers.{i}" for i in range(config["num_hidden_layers"])):
        h = norm(x, f"{layer}.input_layernorm.weight")
        q, k, v = (linear(h, f"self_attn.{n}").reshape(count, -1, d).swapaxes(0, 1) for n in "qkv")
        k, v = (np.repeat(y, heads // len(y), 0) for y in (k, v))
        scores = np.where(np.tri(count), turned(q) @ turned(k).swapaxes(1, 2) / d**0.5, -np.inf)
        shares = np.exp(scores - scores.max(-1, keepdims=True))
        mixed = shares / shares.sum(-1, keepdims=True) @ v
        x = x + linear(mixed.swapaxes(0, 1).reshape(count, -1), "self_attn.o")
        h = norm(x, f"{layer}.post_attention_layernorm.weight")
        gate = linear(h, "mlp.gate")
        x = x + linear(gate * (1 + np.tanh(gate / 2)) / 2 * linear(h, "mlp.up"), "mlp.down")
    return norm(x[-1], "model.norm.weight") @ table.T


def resnet_logits(config, weights, pixels):
    def windows(x, side, stride, filler=0):
        padded = np.pad(x, [(0, 0), (side // 2,) * 2, (side // 2,) * 2], constant_values=filler)
        return sliding_window_view(padded, (side, side), (1, 2))[:, ::stride, ::stride]

    def layer(x, name, norm, stride=1):
        w = weights[f"{name}.weight"]
        y = np.tensordot(w, windows(x, w.shape[-1], stride), ([1, 2, 3], [0, 3, 4]))
        parts = "weight", "bias", "running_mean", "running_var"
        scale, bias, mean, variance = (weights[f"{norm}.{p}"][:, None, None] for p in parts)
        return (y - mean) / np.sqrt(variance + 1e-5) * scale + bias

    x = ((pixels / 255 - config["mean"]) / config["std"]).transpose(2, 0, 1)
    x = windows(layer(x, "conv1", "bn1", 2).clip(0), 3, 2, -np.inf).max((3, 4))
    for name in (f"layer{stage}.{i}" for stage in (1, 2, 3, 4) for i in (0, 1)):
        stride = 2 if name in ("layer2.0", "layer3.0", "layer4.0") else 1
        y = layer(x, f"{name}.conv1", f"{name}.bn1", stride).clip(0)
        x = layer(x, f"{name}.downsample.0", f"{name}.downsample.1", 2) if stride == 2 else x
        x = (x + layer(y, f"{name}.conv2", f"{name}.bn2")).clip(0)
    return weights["fc.weight"] @ x.mean((1, 2)) + weights["fc.bias"]


@pytest.mark.parametrize("packs", [False, True], ids=["bf16", "q4u"])
def test_smollms_logits_after_a_prompt_and_two_steps(fast, packs):
    config, weights = checkpoint(smollm.MODEL)
    model = smollm.Llama(fast, smollm.MODEL, packs, len(PROMPT) + 2)
    tokens, _ = model.generate(PROMPT)
    expected = llama_logits(config, weights, PROMPT + tokens[:-1], packs)
    errors = model.logits.numpy()[0] - expected
    assert len(tokens) == 3 and tokens[-1] == expected.argmax()
    assert errors.std() < 0.05 * expected.std()  # the activations are bf16


def test_resnets_logits(fast):
    config, weights = checkpoint(resnet.MODEL)
    pixels = (
        np.random.default_rng(0).integers(0, 256, (28, 28, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    )
    model, expected = (
        resnet.ResNet(fast, resnet.MODEL),
        resnet_logits(config["pretrained_cfg"], weights, pixels),
    )
    assert model.classify(pixels) == expected.argmax()
    np.testing.assert_allclose(model.logits.numpy()[0], expected, atol=1e-4)


@pytest.mark.parametrize(
    "example, args, said",
    [
        (smollm, ["--tokens", "9", "What is the capital of France?"], "ms a token\n.*Paris"),
        (resnet, ["plain.png"], r"ms an image, which is of ImageNet's class \d+"),
    ],
)
def test_an_example_records_tunes_and_runs_again(tmp_path, example, args, said):
    checkpoint(example.MODEL)
    Image.new("L", (300, 200), 99).save(tmp_path / "plain.png")
    tuning = ["--device", "cpu0", "--budget", "3s", "--kernel", "argmax"]
    command = [sys.executable, "-B", example.__file__, *tuning, *args]
    output = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert re.findall(rf"(\w+) tuning: [\d.]+ {said}", output) == ["Before", "After"]
