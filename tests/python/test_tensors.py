"""A device's own arrays, and graphs of calls on them."""

import gc

import ktune
import numpy as np
import pytest
from numpy.testing import assert_array_equal

X = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


def test_views_are_as_numpys(device):
    x = device.upload(X)
    assert_array_equal(x.transpose(2, 0, 1)[1:, 1, ::2].numpy(), X.transpose(2, 0, 1)[1:, 1, ::2])
    assert x.reshape(-1, 4)[5, 3].numpy() == 23 and x[:, 3:].numpy().shape == (2, 0, 4)
    x[1].write(-X[0])
    assert_array_equal(x.numpy(), [X[0], -X[0]])


@pytest.mark.parametrize(
    "misuse, words",
    [
        (lambda x: x[[0, 1]], "only views"),
        (lambda x: x.transpose().reshape(24), "only views"),
        (lambda x: x[::-1], "reversed"),
        (lambda x: x.write(X.astype(float)), "float64"),
        (lambda x: x[..., 0].write(X[..., 0]), "no gaps"),
        (lambda x: ktune.Device("cpu0", backend="cpu").relu(x, x), "another Device"),
    ],
)
def test_misuse_is_named(misuse, words):
    with pytest.raises(ktune.Error, match=words):
        misuse(ktune.Device("cpu0", backend="cpu").upload(X))


def test_a_graph_runs_only_when_launched_and_keeps_what_it_uses(device):
    total, step = device.upload(np.zeros(4, np.float32)), device.upload(np.ones((3, 2), np.float32))
    ones = device.upload(np.ones((2, 3, 4), np.float32))
    with device.capture() as graph:
        summed = device.empty(4)
        device.mul(ones, step.transpose()[..., None], ones)
        device.sum(ones[:, ::2], summed, axes=(0, 1))  # by way of a copy in scratch memory
        for _ in range(100):
            device.add(total, summed, total)
    del summed, ones
    gc.collect()
    assert not total.numpy().any()
    graph.launch()
    large = device.upload(np.ones((64, 600, 4), np.float32))
    device.sum(large[:, ::2], device.empty(4), axes=(0, 1))  # which outgrows the queue's
    step.write(np.full((3, 2), 2, np.float32))
    graph.launch()
    graph.launch()
    assert list(total.numpy()) == [400 + 800 + 1600] * 4


def test_a_failed_capture_leaves_the_device_working(device):
    x = device.upload(X)
    with pytest.raises(ktune.Error, match="while it captures"), device.capture() as graph:
        device.add(x, x, x)
        x.numpy()
    with pytest.raises(ktune.Error, match="has not been captured"):
        graph.launch()
    device.add(x, x, x)
    assert_array_equal(x.numpy(), 2 * X)


def test_a_graphs_calls_are_recorded_for_timing_in_a_chain(tmp_path):
    device = ktune.Device("cpu0", backend="cpu", record=tmp_path / "r.yaml")
    short, long = (device.upload(np.ones(n, np.float32)) for n in (8, 24))
    device.relu(short, short)
    with device.capture() as graph:
        device.relu(long, long)
    del graph, short, long, device
    entries = (tmp_path / "r.yaml").read_text().split("kernel: relu")[1:]
    assert sorted(("cache: chain" in e, "n: 24" in e) for e in entries) == [
        (False,) * 2,
        (True,) * 2,
    ]
