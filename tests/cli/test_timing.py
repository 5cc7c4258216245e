"""Timing can be trusted, and searches keep to their limits."""

import json
import os
import subprocess

import pytest
from conftest import RIGHT


@pytest.fixture(autouse=True)
def scripted(ktune):
    ktune.script()


@pytest.mark.plain_build
def test_noise_does_not_unseat_the_default_but_a_real_gain_does(ktune):
    ktune.script(noise=0.1)
    params = {"P": "range(200)", "US": [100, 80]}
    ktune.kernel(params=params, constraints=["US == 100"])
    ktune.tune("--jobs", 1, "--strategy", "exhaustive")
    assert (ktune.winner()["config"], ktune.winner()["gain"]) == ("P=0 US=100", "1")
    ktune.kernel(params=params, constraints=["US == 100 or P == 123"])
    ktune.tune("--jobs", 1, "--strategy", "exhaustive")
    winner = ktune.winner()
    assert winner["config"] == "P=123 US=80"
    assert float(winner["gain"]) == pytest.approx(1.25, rel=0.08)
    assert winner["time_us"] != ktune.trials()["P=123 US=80"]["time_us"]


def test_a_clock_that_speeds_up_earns_no_gain(ktune):
    ktune.script(drift=0.001)
    ktune.kernel(params={"P": "range(20)", "US": [100]})
    ktune.tune()
    assert (ktune.winner()["config"], ktune.winner()["gain"]) == ("P=0 US=100", "1")


def test_a_broken_timer_cannot_win(ktune):
    ktune.kernel(params={"US": [100], "TIMER": "range(6)"})
    ktune.tune()
    times = {config[-1]: row["time_us"] for config, row in ktune.trials().items()}
    assert times == {"0": "100", "1": "", "2": "", "3": "", "4": "", "5": "100"}
    assert ktune.winner()["config"] == "US=100 TIMER=0"


def test_the_default_wins_among_slower_configs_which_are_dropped_early(ktune):
    ktune.kernel(params={"US": [1000, 101, 100]}, default={"US": 100})
    ktune.tune("--jobs", 1)
    assert ktune.winner()["config"] == "US=100"
    samples = {config: int(row["samples"]) for config, row in ktune.trials().items()}
    assert samples["US=1000"] <= 2 < samples["US=101"]


def test_a_huge_space_ends_by_its_budget(ktune):
    params = {"US": [1], **{name: "range(1000)" for name in "ABCD"}}
    ktune.kernel(params=params, constraints=["(A + D) % 7 == 0"])
    ktune.tune("--budget", "5s")
    assert ktune.winner()["time_us"] == "1"


def test_evals_stop_at_the_end_of_the_space(ktune):
    ktune.kernel(params={"US": [1, 2, 3], "P": [1, 2]})
    ktune.tune("--evals", 1000, "--strategy", "random")
    assert len(ktune.rows("show", "--all")) == 6


def test_a_seed_repeats_a_random_search(ktune):
    ktune.kernel(params={"US": "range(1, 100)"})
    tried = []
    for run, seed in enumerate([1, 1, 2]):
        ktune.tune("--evals", 5, "--strategy", "random", "--seed", seed, "--db", f"{run}.db")
        tried.append({row["config"] for row in ktune.rows("show", "--all", "--db", f"{run}.db")})
    assert tried[0] == tried[1] != tried[2]


def test_only_the_allowed_cores_are_used(ktune):
    core = str(min(os.sched_getaffinity(0)))
    listing = subprocess.check_output(["taskset", "-c", core, ktune.program, "devices", "--json"])
    assert json.loads(listing)["devices"][0]["backends"][0]["limits"]["compute_units"] == 1


def test_a_chain_gives_each_of_its_calls_a_share_and_is_a_problem_of_its_own(ktune):
    ktune.kernel(params={"US": [160, 80]})
    ktune.write("p.yaml", "tune: [{manifest: k.yaml, cache: chain}]")
    ktune("run", "p.yaml")
    ktune("run", "p.yaml", "--cache", "cold")
    times = {row["cache"]: (row["config"], row["time_us"]) for row in ktune.rows("show")}
    assert times == {"chain": ("US=80", "10"), "cold": ("US=80", "80")}
    assert "cold, warm or chain" in ktune("run", "p.yaml", "--cache", "hot", status=2).stderr


def test_a_clock_that_fell_in_a_pause_is_raised_before_the_next_trial(ktune):
    ktune.script(dozes=1)
    ktune.kernel(
        "static int calls; if (i == 0 && !calls++) usleep(250000);" + RIGHT,
        params={"US": [100, 80, 90]},
    )
    ktune.write("k.c", "#include <unistd.h>\n" + (ktune.folder / "k.c").read_text())
    ktune.tune("--strategy", "exhaustive")
    assert sorted(row["time_us"] for row in ktune.trials().values()) == ["100", "80", "90"]
