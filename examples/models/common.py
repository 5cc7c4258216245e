"""What the two examples share: their options, their files, and the loop of record and tune."""

import argparse
import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ktune
import ktune.program
import numpy as np
from numpy.typing import NDArray
from safetensors import deserialize

TYPES = {"F32": np.float32, "BF16": np.uint16}


def parser(description: str | None, model: str) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--model", default=model, help="a folder, or a name on Hugging Face")
    options.add_argument("--device", help="gpu0 or cpu0; by default the first GPU, if there is one")
    options.add_argument("--backend", help="cuda, opencl, vulkan or cpu")
    options.add_argument("--budget", default="30s", help="for tuning; 0 leaves that out")
    options.add_argument("--kernel", help="the only kernels to tune, with commas between")
    return options


def fetch(model: str, name: str) -> Path:
    if Path(model).is_dir():
        return Path(model, name)
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(model, name))


def read_config(model: str) -> Any:
    return json.loads(fetch(model, "config.json").read_bytes())


def read_weights(model: str) -> dict[str, NDArray[Any]]:
    """Those in f32 and in bf16, of which NumPy holds the bits."""
    return {
        name: np.frombuffer(entry["data"], TYPES[entry["dtype"]]).reshape(entry["shape"])
        for name, entry in deserialize(fetch(model, "model.safetensors").read_bytes())
        if entry["dtype"] in TYPES
    }


def record_and_tune(options: argparse.Namespace, run: Callable[[ktune.Device], str]) -> None:
    """`run` loads the model and runs it, and says how long that took."""
    with tempfile.TemporaryDirectory() as folder:
        profile, db = Path(folder, "model.yaml"), Path(folder, "model.db")
        device = ktune.Device(options.device, backend=options.backend, record=profile)
        name, backend = device.name, device.backend
        print(f"On {device.model}, through {backend}.\nBefore tuning: {run(device)}")
        del device  # closing it writes the profile
        if options.budget != "0":
            only = ["--kernel", options.kernel] if options.kernel else []
            ktune.program.run(
                "run", profile, "--device", name, "--budget", options.budget, "--db", db, *only
            )
            tuned = ktune.Device(name, backend=backend, table=db.with_suffix(".table"))
            print(f"After tuning: {run(tuned)}")
