"""Nothing is lost, and nothing stale is used."""

import contextlib
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import time

import pytest
from conftest import ARGS, REFERENCE, RIGHT, ROOT


def query(ktune, sql, name="results/ktune.db"):
    with contextlib.closing(sqlite3.connect(ktune.folder / name, timeout=60)) as db:
        return db.execute(sql).fetchall()


def finished(ktune):
    if not (ktune.folder / "results/ktune.db").exists() or not query(
        ktune, "SELECT * FROM sqlite_schema"
    ):
        return set()
    return set(query(ktune, "SELECT id, config, time_us FROM trials"))


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


RUN = ("run", "k.yaml", "--device", "cpu0", "--cache", "warm")


@pytest.mark.plain_build
def test_fifty_kills_lose_nothing_and_repeat_nothing(ktune):
    ktune.script()
    ktune.kernel(params={"P": "range(4000)"})
    chance = random.Random(17)
    for kill in range(50):
        before = finished(ktune)
        tuner = ktune.start(*RUN, "--backend", "cpu")
        if kill % 2:
            wait_for(lambda seen=before: len(finished(ktune)) > len(seen))
        time.sleep(chance.uniform(0, 0.15))
        committed = finished(ktune)
        tuner.kill()
        tuner.wait()
        assert before <= committed <= finished(ktune)
        wait_for(lambda: not ktune.workers())
    assert query(ktune, "PRAGMA integrity_check") == [("ok",)]
    count = len(finished(ktune))
    assert count >= 25
    assert "measured 3 configs" in ktune(*RUN, "--backend", "cpu", "--evals", count + 3).stderr


@pytest.mark.parametrize("ending, status", [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_worker_in_an_endless_kernel_ends_with_the_tuner(ktune, ending, status):
    ktune.kernel("while (F) *(volatile float *)y = 0;" + RIGHT, params={"F": [0, 1]})
    tuner = ktune.start(*RUN)
    wait_for(lambda: finished(ktune))
    time.sleep(0.2)
    tuner.send_signal(ending)
    assert tuner.wait(timeout=20) == status
    wait_for(lambda: not ktune.workers())
    assert ktune.statuses() == {"F=0": "ok"}


@pytest.mark.plain_build
def test_eight_tuners_share_a_new_database_and_take_turns(ktune):
    # The kernel fails if another one is running.
    body = """
        int mkdir(const char *, unsigned), rmdir(const char *), usleep(unsigned);
        if (i == 0 && (mkdir("busy", 0700) || usleep(200) || rmdir("busy"))) __builtin_trap();
    """
    ktune.kernel(body + RIGHT, params={"P": "range(4)"})
    tuners = [ktune.start(*RUN, "--shape", f"n={10 + i % 4}") for i in range(8)]
    assert [tuner.wait() for tuner in tuners] == [0] * 8
    assert [row["status"] for row in ktune.rows("show", "--all")] == ["ok"] * 16


@pytest.mark.parametrize(
    "file, text, keys, reason",
    [
        (None, None, {"body": '#include "k.h"\n' + RIGHT + ";"}, "source"),
        ("k.h", "(void)0;", {}, "source"),
        (None, None, {"options": ["-O1"]}, "options"),
        (None, None, {"args": [ARGS[0], {**ARGS[1], "value": 4}, *ARGS[2:]]}, "arguments"),
        ("reference.c", REFERENCE + ";", {}, "reference"),
    ],
)
def test_an_edit_makes_trials_stale_and_undoing_it_does_not(ktune, file, text, keys, reason):
    def write(**changes):
        ktune.write("k.h", "")
        ktune.kernel(**{"body": '#include "k.h"\n' + RIGHT, "params": {"P": [1, 2]}, **changes})

    write()
    ktune.tune()
    first = ktune.winner()
    write(**keys)
    if file:
        ktune.write(file, text)
    messages = ktune.tune().stderr
    assert f"its {reason} changed" in messages
    assert "measured 2 configs" in messages
    assert [r["stale"] for r in ktune.rows("show", "--all") if r["selected"] == "1"] == ["0"]
    write()
    assert "measured 0 configs" in ktune.tune().stderr
    assert ktune.winner() == first


def test_a_new_driver_makes_trials_stale(ktune):
    ktune.kernel(params={"US": [1, 2]})
    ktune.script(driver=1)
    ktune.tune()
    ktune.script(driver=2)
    messages = ktune.tune().stderr
    assert "the driver has changed from '1' to '2'" in messages
    assert "measured 2 configs" in messages


def test_a_narrowed_space_drops_its_old_winner_and_a_widened_one_keeps_its_trials(ktune):
    ktune.script()
    for values, measured, winner in [([9, 1], 2, 1), ([9, 5], 1, 5), ([9, 5, 1], 0, 1)]:
        ktune.kernel(params={"US": values})
        assert f"measured {measured} configs" in ktune.tune().stderr
        assert ktune.winner()["config"] == f"US={winner}"


def test_a_completed_run_repeats_nothing_and_more_searches_on(ktune):
    ktune.kernel(params={"P": "range(20)"})
    ktune.kernel(params={"P": "range(20)"}, kernel="other", file="b.yaml")
    for file, flags, count in [("k", [], 3), ("b", [], 3), ("k", [], 0), ("k", ["--more"], 3)]:
        result = ktune.tune("--evals", 3, *flags, file=f"{file}.yaml")
        assert f"measured {count} configs" in result.stderr


@pytest.mark.parametrize(
    "sql, words",
    [
        ("CREATE TABLE theirs (x)", "is not a ktune database"),
        ("PRAGMA application_id = 1802794350; PRAGMA user_version = 99", "newer ktune"),
        (None, "is not a ktune database"),
    ],
)
def test_a_foreign_or_newer_database_is_left_alone(ktune, sql, words):
    path = ktune.write("other.db", "" if sql else "some notes\n" * 100)
    if sql:
        with contextlib.closing(sqlite3.connect(path)) as db:
            db.executescript(sql)
    before = path.read_bytes()
    ktune.kernel()
    assert words in ktune.tune("--db", path, status=2).stderr
    assert words in ktune("show", "--db", path, status=2).stderr
    assert path.read_bytes() == before


def test_the_first_version_of_each_format_still_opens_even_read_only(ktune):
    database = shutil.copy(ROOT / "tests/samples/version1.db", ktune.folder)
    (ktune.folder / "version1.db").chmod(0o444)
    table = ROOT / "tests/samples/version1.table"
    assert len(ktune.rows("show", "--db", database)) == table.read_text().count(" use ") == 8
    assert len(ktune.rows("show", "--all", "--db", database)) == 51
    assert (
        ktune("export", "--table", table, "--format", "table", "-o", "-").stdout
        == table.read_text()
    )
    ktune.script(gpu="Sample GPU", workgroup=256, shared=16384, units=4)
    for source in (["--db", database], ["--table", table]):
        for n, tier in [(64, "exact"), (65, "rule")]:
            told = ktune("explain", *source, "--kernel", "sample", "--shape", f"n={n}").stdout
            assert f"config: main TILE=64 NOTE=a%20b\n  tier: {tier}" in told


def test_the_second_version_of_each_format_keeps_its_guards(ktune):
    database = shutil.copy(ROOT / "tests/samples/version2.db", ktune.folder)
    table = ROOT / "tests/samples/version2.table"
    assert len(ktune.rows("show", "--all", "--db", database)) == 4
    ktune.script(gpu="Sample GPU")
    for source in (["--db", database], ["--table", table]):
        exported = ktune("export", *source, "--format", "table", "-o", "-").stdout
        assert re.sub(" *held_out.*\n", "", exported) == re.sub(
            " *held_out.*\n", "", table.read_text()
        )
        for n, config in [(64, "US=1"), (192, "US=1"), (65, "US=9")]:
            told = ktune("explain", *source, "--kernel", "sample", "--shape", f"n={n}").stdout
            assert f"config: main {config}\n" in told


def test_the_third_version_of_the_database_keeps_its_energies(ktune):
    database = shutil.copy(ROOT / "tests/samples/version3.db", ktune.folder)
    rows = ktune.rows("show", "--all", "--db", database)
    spent = {
        row["config"]: row["microjoules"] and round(float(row["microjoules"]), -5) for row in rows
    }
    assert spent == {"US=4": 5e5, "US=6": 3e5, "US=9": 4e5, "US=30": ""}
    ktune.script()
    told = ktune("explain", "--db", database, "--kernel", "k", "--shape", "n=1001").stdout
    assert "config: main US=6\n  tier: exact" in told


def test_a_failed_export_keeps_the_old_file(ktune):
    old = ktune.write("app.table", "ktune-table 1\nend\n")
    table = ROOT / "tests/samples/version1.table"
    command = 'ulimit -f 0; exec "$0" export --table "$1" --format table -o app.table'
    result = subprocess.run(["sh", "-c", command, ktune.program, table], cwd=ktune.folder)
    assert result.returncode == 1
    assert list(ktune.folder.iterdir()) == [old]
    assert old.read_text() == "ktune-table 1\nend\n"


def test_a_header_in_a_system_folder_is_followed_too(ktune):
    for factor, status in [(2, 0), (5, 1)]:
        ktune.write("inc/k.h", f"#define FACTOR {factor}")
        ktune.kernel("#include <k.h>\ny[i] = a * x[i] + FACTOR * y[i];", options="-isystem inc")
        ktune.tune(status=status)
    ktune.kernel("#include HEADER\n")
    assert "an #include of a macro" in ktune.tune(status=2).stderr


@pytest.mark.plain_build
def test_a_longer_timeout_tries_again(ktune):
    ktune.kernel("int usleep(unsigned); static int runs; if (!runs++) usleep(1200000);" + RIGHT)
    ktune.tune("--timeout", "1s", status=1)
    ktune.tune("--timeout", "20s", "--budget", "8s")
    assert ktune.statuses() == {"": "ok"}


def test_one_name_may_have_a_manifest_for_each_backend(ktune, need):
    need("opencl")
    for api in ("cpu", "opencl"):
        ktune.kernel(backend=api, file=f"{api}.yaml")
        assert "stale" not in ktune.tune(file=f"{api}.yaml").stderr
    assert [row["backend"] for row in ktune.rows("show")] == ["cpu", "opencl"]


def test_a_new_constraint_takes_its_configs_out_of_the_table_at_every_shape(ktune):
    ktune.script()
    ktune.kernel(params={"US": [9, 1]}, shapes=[{"n": [10, 20]}])
    ktune.tune()
    ktune.kernel(params={"US": [9, 1]}, shapes=[{"n": 10}], constraints=["US > 1"])
    ktune.tune()
    assert (ktune.winner()["shape"], ktune.winner()["config"]) == ("n=10", "US=9")
