"""The network example's loop: run and record, tune, run again."""

import re
import subprocess

from conftest import BUILD


def test_the_recorded_shapes_are_tuned_and_the_network_stays_right(ktune):
    def run():
        command = [BUILD / "network-example", "cpu0", "cpu"]
        output = subprocess.check_output(command, cwd=ktune.folder, text=True)
        return re.findall(r"(\w+) tuning: [\d.]+ us a pass; (\d+) of 80", output)

    assert run() == [("before", "0")]
    ktune.tune("--backend", "cpu", "--evals", 2, "--db", "network.db", file="network.yaml")
    winners = sorted(row["kernel"] for row in ktune.rows("show", "--db", "network.db"))
    assert " ".join(winners) == "add batchnorm conv2d conv2d conv2d gemm reduce_mean relu softmax"
    assert run() == [("before", "0"), ("after", "0")]
