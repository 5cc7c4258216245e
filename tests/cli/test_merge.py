"""Databases from machines that share nothing become one."""

import contextlib
import itertools
import shutil
import sqlite3

import pytest
from conftest import RIGHT, ROOT

SAMPLE = ROOT / "tests/samples/version1.db"


def execute(ktune, name, sql):
    with contextlib.closing(sqlite3.connect(ktune.folder / name, isolation_level=None)) as db:
        return db.execute(sql).fetchall()


def tune(ktune, name, *args, **machine):
    ktune.script(**{"driver": 0, "slowness": 1, "fail_us": 0, **machine})
    return ktune.tune("--db", name, "--strategy", "exhaustive", "--jobs", 1, *args)


def contents(ktune, name):
    """All that a user can get out of a database."""
    return [
        ktune(*command, "--db", name).stdout
        for command in [
            ("show", "--csv"),
            ("show", "--all", "--csv"),
            ("export", "--format", "table", "-o", "-"),
        ]
    ]


def winners(ktune, name):
    return {(r["model"], r["shape"]): r["config"] for r in ktune.rows("show", "--db", name)}


@pytest.mark.plain_build
def test_order_grouping_and_repeats_do_not_matter(ktune):
    ktune.kernel(params={"US": [9, 7, 5, 3]}, shapes=[{"n": [10, 20]}])
    tune(ktune, "a.db")
    tune(ktune, "b.db", "--evals", 2, "--shape", "n=30", "--shape", "n=20", slowness=0.25)
    tune(ktune, "c.db", "--evals", 3, gpu="Other GPU")
    sources = {name: (ktune.folder / name).read_bytes() for name in ("a.db", "b.db", "c.db")}
    assert "added 16 trials" in ktune("merge", "--db", "all.db", *sources).stdout
    # A short search on a faster card, though it came later, does not displace a better winner.
    assert winners(ktune, "all.db") == {
        ("Scripted GPU", "n=10"): "US=3",
        ("Scripted GPU", "n=20"): "US=3",
        ("Scripted GPU", "n=30"): "US=7",
        ("Other GPU", "n=10"): "US=5",
        ("Other GPU", "n=20"): "US=5",
    }, ktune("show", "--all", "--db", "all.db").stdout
    merged = contents(ktune, "all.db")
    assert "device Other GPU" in merged[2] and "device Scripted GPU" in merged[2]
    for first, second, third in itertools.permutations(sources):
        shutil.copy(ktune.folder / first, ktune.folder / "left.db")
        shutil.copy(ktune.folder / second, ktune.folder / "right.db")
        ktune("merge", "--db", "right.db", third)
        ktune("merge", "--db", "left.db", "right.db")
        assert contents(ktune, "left.db") == merged
    assert "added 0 trials" in ktune("merge", "--db", "all.db", "all.db", "left.db", "b.db").stdout
    assert contents(ktune, "all.db") == merged
    assert all((ktune.folder / name).read_bytes() == was for name, was in sources.items())
    assert "measured 0 configs" in tune(ktune, "all.db").stderr


def test_a_failure_on_one_machine_unseats_the_others_winner(ktune):
    ktune.kernel(params={"US": [9, 5, 3]})
    tune(ktune, "failed.db", "--evals", 3, fail_us=3)
    tune(ktune, "won.db")
    for order in itertools.permutations(["failed.db", "won.db"]):
        ktune("merge", "--db", f"from-{order[0]}", *order)
        assert list(winners(ktune, f"from-{order[0]}").values()) == ["US=5"]
    assert "measured 0 configs" in tune(ktune, "from-won.db").stderr
    assert list(winners(ktune, "from-won.db").values()) == ["US=5"]


@pytest.mark.parametrize("change", ["driver", "kernel"])
def test_the_later_driver_or_source_is_current_and_the_other_is_kept(ktune, change):
    ktune.kernel(params={"US": [9, 3]})
    tune(ktune, "old.db", "--shape", "n=10")
    ktune.kernel(RIGHT + ";" * (change == "kernel"), params={"US": [9, 3]})
    tune(ktune, "new.db", "--shape", "n=20", driver=int(change == "driver"))
    for order in itertools.permutations(["old.db", "new.db"]):
        told = ktune("merge", "--db", f"from-{order[0]}", *order).stderr
        assert f"stale winners at 1 of its shapes, since a later run changed the {change}" in told
        assert winners(ktune, f"from-{order[0]}") == {("Scripted GPU", "n=20"): "US=3"}
    ktune.kernel(params={"US": [9, 3]})
    assert "measured 0 configs" in tune(ktune, "from-new.db", "--shape", "n=10").stderr


def test_a_timeout_yields_to_a_trial_that_had_longer(ktune):
    for name, status, seconds in [("a", "timeout", 5), ("b", "ok", 30), ("c", "timeout", 30)]:
        shutil.copyfile(SAMPLE, ktune.folder / name)
        execute(
            ktune,
            name,
            f"UPDATE trials SET status = '{status}', timeout_s = {seconds}, time_us = 1",
        )
    for others, status in [("ab", "ok"), ("ba", "ok"), ("bc", "timeout"), ("cb", "timeout")]:
        ktune("merge", "--db", others, *others)
        assert execute(ktune, others, "SELECT DISTINCT status FROM trials") == [(status,)]


def test_the_latest_benchmarks_and_peaks_are_kept(ktune):
    for name, year, peers in [("a", 2030, ["x", "y"]), ("b", 2031, ["y", "z"])]:
        shutil.copyfile(SAMPLE, ktune.folder / name)
        execute(ktune, name, f"REPLACE INTO peaks VALUES ('Sample GPU', {year}, 1, 1, '{year}')")
        for peer in peers:
            values = f"1, '{peer}', '', '', '', '', {year}, 1, 1, '{year}'"
            execute(ktune, name, f"INSERT INTO benchmarks VALUES ({values})")
    for others in ("ab", "ba"):
        ktune("merge", "--db", others, *others)
        assert execute(ktune, others, "SELECT launch_us FROM peaks") == [(2031,)]
        rows = execute(ktune, others, "SELECT peer, time_us FROM benchmarks ORDER BY peer")
        assert rows == [("x", 2030), ("y", 2031), ("z", 2031)]


def spoil_the_trials(ktune):
    ((page,),) = execute(
        ktune, "bad.db", "SELECT rootpage FROM sqlite_schema WHERE name = 'trials'"
    )
    with open(ktune.folder / "bad.db", "r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)


@pytest.mark.parametrize(
    "spoil, words",
    [
        (lambda k: execute(k, "bad.db", "PRAGMA user_version = 99"), "from a newer ktune"),
        (lambda k: k.write("bad.db", "some notes\n" * 100), "is not a ktune database"),
        (lambda k: k.write("bad.db", SAMPLE.read_bytes()[:-5000]), "bad.db is damaged"),
        (spoil_the_trials, "bad.db is damaged"),
        (lambda k: execute(k, "bad.db", "DELETE FROM variants"), "a missing one of variants"),
    ],
    ids=["newer", "foreign", "cut", "overwritten", "incomplete"],
)
def test_one_bad_file_stops_a_merge_before_it_changes_anything(ktune, spoil, words):
    for name in ("ours.db", "good.db", "bad.db"):
        shutil.copyfile(SAMPLE, ktune.folder / name)
    execute(ktune, "good.db", "UPDATE targets SET model = 'Another'")
    spoil(ktune)
    before = {path: path.read_bytes() for path in ktune.folder.iterdir()}
    for files in [("ours.db", "good.db", "bad.db"), ("bad.db", "good.db"), ("new.db", "bad.db")]:
        assert words in ktune("merge", "--db", *files, status=2).stderr
    assert {path: path.read_bytes() for path in ktune.folder.iterdir()} == before


def test_a_missing_file_is_an_error_and_an_empty_one_adds_nothing(ktune):
    assert "merge needs" in ktune("merge", status=2).stderr
    assert "no database absent.db" in ktune("merge", SAMPLE, "absent.db", status=2).stderr
    ktune.write("empty.db", "")
    assert "added 51 trials" in ktune("merge", "empty.db", SAMPLE).stdout
