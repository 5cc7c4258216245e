"""Classifies an image with timm's ResNet-18."""

import re
import statistics
import time
from typing import Any

import ktune
import numpy as np
from common import parser, read_config, read_weights, record_and_tune
from numpy.typing import NDArray
from PIL import Image, ImageOps

MODEL = "timm/resnet18.a1_in1k"
SIDE = 224


def images(device: ktune.Device, channels: int, side: int) -> ktune.Tensor:
    """One image, with its channels last in memory."""
    return device.empty((1, side, side, channels)).transpose(0, 3, 1, 2)


class Convolution:
    """With the batch normalization that follows it folded into its filters and its bias."""

    def __init__(self, device: ktune.Device, weights: dict[str, Any], name: str, norm: str) -> None:
        halves = name == "conv1" or re.fullmatch(r"layer[234]\.0\.(conv1|downsample\.0)", name)
        self.stride = 2 if halves else 1
        filters = device.upload(weights[f"{name}.weight"].transpose(0, 2, 3, 1))
        parts = "weight", "bias", "running_mean", "running_var"
        scale, bias, mean, variance = (device.upload(weights[f"{norm}.{part}"]) for part in parts)
        zeros = device.upload(np.zeros(scale.shape, np.float32))
        self.device, self.bias = device, device.empty(scale.shape)
        flat = filters.reshape(1, *scale.shape, -1)
        device.batchnorm(flat, scale, zeros, zeros, variance, flat)
        device.batchnorm(zeros[None], scale, bias, mean, variance, self.bias[None])
        folded = filters.numpy().transpose(0, 3, 1, 2)
        self.filters = device.prepare_dense(folded, winograd=not halves)

    def __call__(self, x: ktune.Tensor, **epilogue: Any) -> ktune.Tensor:
        (channels, _, side, _), stride = self.filters.shape, self.stride
        y, pad = images(self.device, channels, x.shape[2] // stride), side // 2
        pads, strides = (pad, pad, pad, pad), (stride, stride)
        self.device.conv2d(
            x, self.filters, y, bias=self.bias, pads=pads, strides=strides, **epilogue
        )
        return y


class ResNet:
    def __init__(self, device: ktune.Device, model: str) -> None:
        weights, config = read_weights(model), read_config(model)["pretrained_cfg"]
        self.device, self.crop = device, config["crop_pct"]
        self.mean, self.spread, self.white = (
            device.upload(np.array(numbers, np.float32))
            for numbers in (config["mean"], config["std"], 255)
        )
        self.stem = Convolution(device, weights, "conv1", "bn1")
        self.blocks = []
        for block in (f"layer{stage}.{i}" for stage in (1, 2, 3, 4) for i in (0, 1)):
            names = [("conv1", "bn1"), ("conv2", "bn2"), ("downsample.0", "downsample.1")]
            self.blocks.append(
                [
                    Convolution(device, weights, f"{block}.{name}", f"{block}.{norm}")
                    for name, norm in names
                    if f"{block}.{name}.weight" in weights
                ]
            )
        self.classes, self.bias = (device.upload(weights[f"fc.{x}"]) for x in ("weight", "bias"))
        self.pixels = device.empty((1, SIDE, SIDE, 3), "u8")
        self.logits, self.best = device.empty((1, *self.bias.shape)), device.empty(1, "i32")
        with device.capture() as self.graph:
            self.forward()

    def forward(self) -> None:
        device = self.device
        x = device.empty(self.pixels.shape)
        device.cast(self.pixels, x)
        device.div(x, self.white, x)
        device.sub(x, self.mean, x)
        device.div(x, self.spread, x)
        wide = self.stem(x.transpose(0, 3, 1, 2), activation="relu")
        x = images(device, wide.shape[1], SIDE // 4)
        device.max_pool(wide, x, (3, 3), pads=(1, 1, 1, 1), strides=(2, 2))
        for first, second, *shortcut in self.blocks:
            residual = shortcut[0](x) if shortcut else x
            x = first(x, activation="relu")
            x = second(x, residual=residual, activation="relu")
        features = images(device, x.shape[1], 1)
        device.average_pool(x, features, (x.shape[2], x.shape[3]))
        device.gemm(features[..., 0, 0], self.classes.transpose(), self.logits, bias=self.bias)
        device.argmax(self.logits, self.best)

    def classify(self, pixels: NDArray[np.uint8]) -> int:
        self.pixels.write(pixels[None])
        self.graph.launch()
        return int(self.best.numpy()[0])


def main() -> None:
    options = parser(__doc__, MODEL)
    options.add_argument("image", help="a photograph")
    given = options.parse_args()
    photograph = ImageOps.exif_transpose(Image.open(given.image)).convert("RGB")

    def run(device: ktune.Device) -> str:
        model, seconds = ResNet(device, given.model), []
        side = int(SIDE / model.crop)
        square, margin = ImageOps.fit(photograph, (side, side)), (side - SIDE) // 2
        pixels = np.asarray(square)[margin : margin + SIDE, margin : margin + SIDE]
        for _ in range(21):
            began = time.perf_counter()
            best = model.classify(pixels)
            seconds.append(time.perf_counter() - began)
        return f"{statistics.median(seconds) * 1e3:.2f} ms an image, which is of ImageNet's class {best}"

    record_and_tune(given, run)


if __name__ == "__main__":
    main()
