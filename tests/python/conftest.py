"""A device on each backend. In CI only a GPU may be missing."""

import os

import ktune
import pytest

TARGETS = [f"cpu0-{api}" for api in ("cpu", "opencl", "vulkan")] + [
    f"gpu0-{api}" for api in ("cuda", "opencl", "vulkan")
]


@pytest.fixture(scope="session", params=TARGETS)
def device(request):
    name, backend = request.param.split("-")
    try:
        return ktune.Device(name, backend=backend)
    except ktune.Error as error:
        if error.status != ktune.Status.NOT_FOUND or name == "cpu0" and os.environ.get("CI"):
            raise
        pytest.skip(str(error))


def result(device, call, inputs, shape, dtype="f32", **options):
    """Of call(*inputs, out, **options), with each array among those put on the device."""

    def placed(value):
        return device.upload(value) if hasattr(value, "__array_interface__") else value

    out = device.empty(shape, dtype)
    call(*map(placed, inputs), out, **{name: placed(value) for name, value in options.items()})
    return out.numpy()
