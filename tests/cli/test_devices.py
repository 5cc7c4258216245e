"""Several devices of one machine in one run."""

import collections
import os

import pytest
from conftest import RIGHT


def cards(ktune, count, params, shapes=({"n": 8},), **settings):
    """Scripted cards that sleep for a config's time. The default config is the reference."""
    ktune.script(cards=count, compile_us=100, **settings)
    ktune.env["KTUNE_CACHE_DIR"] = str(ktune.folder / "cache")
    ktune.kernel(params=params, shapes=shapes, reference=None)


def card_of(row):
    return int(row["instance"].split()[1][:2], 16)


def test_identical_devices_share_a_search_and_other_models_get_their_own(ktune):
    cards(ktune, 4, {"US": "range(324, 300, -1)"}, gpu_3="Other GPU")
    result = ktune.tune("--device", "gpu0,gpu2,gpu3", "--strategy", "exhaustive")
    assert "Scripted GPU: 2 devices" in result.stderr
    assert "measured 48 configs" in result.stderr
    rows = ktune.rows("show", "--all")
    assert collections.Counter(r["model"] for r in rows) == {"Scripted GPU": 24, "Other GPU": 24}
    assert {(r["model"], r["device"], card_of(r)) for r in rows} == {
        ("Scripted GPU", "gpu0", 0),
        ("Scripted GPU", "gpu2", 2),
        ("Other GPU", "gpu3", 3),
    }
    assert [line.split("  ")[0] for line in result.stdout.splitlines()] == [
        "model",
        "Other GPU",
        "Scripted GPU",
    ]
    assert "device Other GPU" in ktune.table() and "device Scripted GPU" in ktune.table()
    again = ktune.tune("--device", "gpus", "--strategy", "exhaustive")
    assert "measured 0 configs" in again.stderr
    assert ktune.workers() == []


@pytest.mark.plain_build
def test_evals_count_for_the_model_and_every_shape_gets_its_final(ktune):
    cards(ktune, 3, {"US": "range(200, 100, -1)"}, [{"n": [8, 16, 32, 64, 128]}])
    result = ktune.tune("--device", "gpus", "--evals", 20)
    assert "measured 100 configs" in result.stderr
    rows = ktune.rows("show", "--all")
    assert list(collections.Counter(r["shape"] for r in rows).values()) == [20] * 5
    assert {card_of(r) for r in rows} == {0, 1, 2}
    assert [line.split()[2] for line in result.stdout.splitlines()[1:]] == [
        f"n={n}" for n in (8, 16, 32, 64, 128)
    ]


@pytest.mark.plain_build
def test_a_budget_reaches_every_shape_on_several_devices(ktune):
    cards(ktune, 2, {"US": "range(999, 99, -1)", "P": "range(99)"}, [{"n": [8, 9, 10]}])
    ktune.tune("--device", "gpus", "--budget", "2s")
    assert len(ktune.rows("show")) == 3


@pytest.mark.plain_build
def test_a_faster_card_does_not_pick_the_winner(ktune):
    """The fast card has tried ten poor configs, and each of eight slower ones a better one."""
    cards(ktune, 1, {"US": "range(150, 140, -1)"}, slowness=0.6)
    ktune.tune()
    for card, us in enumerate([104, 103, 90, 102, 101, 105, 106, 107], start=1):
        cards(ktune, 1, {"US": [150, us]}, first_card=card, slowness=1)
        ktune.tune()
    everything = [*range(150, 140, -1), *range(101, 108), 90]
    cards(ktune, 2, {"US": everything}, first_card=0, slowness=0.6)
    assert "measured 0 configs" in ktune.tune("--device", "gpus").stderr
    fastest = min(ktune.trials().values(), key=lambda row: float(row["time_us"]))
    assert fastest["config"] == "US=141"
    assert (ktune.winner()["config"], ktune.winner()["time_us"]) == ("US=90", "54")


def test_a_broken_card_is_left_out_and_costs_no_trial(ktune):
    cards(ktune, 3, {"US": "range(110, 100, -1)"}, [{"n": [8, 16, 32, 64]}], broken_0=1)
    told = ktune.tune("--device", "gpus", "--strategy", "exhaustive").stderr
    assert "gpu0 is left out for scripted from now on: the card has fallen off the bus" in told
    assert [r["status"] for r in ktune.rows("show", "--all")] == ["ok"] * 40
    assert len(ktune.rows("show")) == 4
    ktune.script(broken=1)
    assert "fallen off" in ktune.tune("--device", "gpus", "--shape", "n=9", status=1).stderr


@pytest.mark.plain_build
def test_a_problem_that_fails_on_every_card_blames_none_of_them(ktune):
    ktune.script(cards=2)
    ktune.kernel(params={"US": [5, 6, 7]}, shapes=[{"n": [7, 8]}])
    reference = (ktune.folder / "reference.c").read_text()
    ktune.write("reference.c", reference.replace("{", "{ if (n == 7) __builtin_trap();"))
    told = ktune.tune("--device", "gpus", status=1).stderr
    assert "1 of 2 problems have no winner" in told and "left out" not in told
    assert ktune.winner()["shape"] == "n=8"


def test_a_card_with_another_driver_than_most_is_left_out(ktune):
    cards(ktune, 3, {"US": "range(110, 100, -1)"}, driver=2, driver_0=1)
    told = ktune.tune("--device", "gpus").stderr
    assert "gpu0 is left out for scripted: it differs from gpu1 in its driver" in told
    assert {card_of(r) for r in ktune.rows("show", "--all")} == {1, 2}


@pytest.mark.plain_build
def test_all_takes_the_cpu_too_once_the_gpus_are_done(ktune):
    ktune.script(cards=2)
    ktune.kernel(params={"US": [5, 6]})
    ktune.tune("--device", "all")
    assert [r["device"][:3] for r in ktune.rows("show", "--all")] == ["gpu"] * 2 + ["cpu"] * 2
    told = ktune.tune("--device", "all", "--backend", "scripted").stderr
    assert "is left out: cpu0 has no backend 'scripted'" in told
    assert (
        "cpu0 has no"
        in ktune.tune("--device", "gpu1,cpu0", "--backend", "scripted", status=2).stderr
    )
    assert (
        "no device 'gpu2'; this machine has" in ktune.tune("--device", "gpu0,gpu2", status=2).stderr
    )


def machine_with_a_card_by_each(cores):
    """As hwloc records a machine: a package for each core, with a PCI bus of its own."""

    def sets(*numbers):
        mask = sum(1 << number for number in numbers)
        words = ",".join(
            f"0x{mask >> i & 0xFFFFFFFF:08x}" for i in range(max(numbers) & ~31, -1, -32)
        )
        kinds = ("", "complete_", "allowed_")
        return " ".join(f'{kind}cpuset="{words}" {kind}nodeset="0x1"' for kind in kinds)

    packages = "".join(
        f"""<object type="Package" os_index="{card}" {sets(core)}>
            <object type="PU" os_index="{core}" {sets(core)}/>
            <object type="PCIDev" pci_busid="7e57:{card:02x}:00.0" pci_type="0302 [10de:0000] [0000:0000] 00"/>
            </object>"""
        for card, core in enumerate(cores)
    )
    return f"""<?xml version="1.0" encoding="UTF-8"?>
        <!DOCTYPE topology SYSTEM "hwloc2.dtd">
        <topology version="2.0">
        <object type="Machine" os_index="0" {sets(*cores)}>
        <object type="NUMANode" os_index="0" {sets(*cores)}/>{packages}</object></topology>"""


@pytest.mark.plain_build
def test_the_worker_that_times_is_pinned_near_its_card(ktune):
    cores = sorted(os.sched_getaffinity(0))[:2]
    if len(cores) < 2:
        pytest.skip("this needs two cores")
    ktune.script(cards=2)
    ktune.env["HWLOC_XMLFILE"] = str(ktune.write("machine.xml", machine_with_a_card_by_each(cores)))
    ktune.env["HWLOC_THISSYSTEM"] = "1"
    body = """
        int sched_getaffinity(int, unsigned long, void *), dprintf(int, const char *, ...);
        unsigned char mask[128];
        sched_getaffinity(0, sizeof mask, mask);
        for (int core = 0; US > 5 && core < 1024; core++)
            if (mask[core / 8] >> core % 8 & 1) dprintf(2, "core %d;", core);
        if (US > 5) __builtin_trap();
    """
    ktune.kernel(body + RIGHT, params={"US": "range(5, 11)"})
    ktune.tune("--device", "gpus")
    crashes = [r for r in ktune.rows("show", "--all") if r["status"] == "crashed"]
    assert {(card_of(r), r["detail"].splitlines()[-1]) for r in crashes} == {
        (card, f"core {core};") for card, core in enumerate(cores)
    }
