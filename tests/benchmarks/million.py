#!/usr/bin/env python3
"""Times merge, show and export on a database of a million trials: four device models, with 250
shapes each and 1,000 trials at a shape; and report on a tenth of that.

Usage: million.py [BUILD_FOLDER]"""

import contextlib
import itertools
import json
import multiprocessing
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUILD = Path(sys.argv[1] if len(sys.argv) > 1 else "build").resolve()
MODELS, SHAPES, LEADERS, STAGES, TRIALS = 4, 250, 64, 4, 1000
SIZES = [16, 32, 64, 128, 256]
PARAMS = {
    "TILE_M": SIZES,
    "TILE_N": SIZES,
    "DEPTH": SIZES,
    "THREADS": SIZES,
    "STAGES": [1, 2, 3, 4],
    "VECTOR": [1, 2, 4, 8],
}
MANIFEST = {
    "kernel": "k",
    "source": "k.c",
    "entry": "k",
    "shapes": [{"m": 1, "n": 1}],
    "params": {"US": [100], **PARAMS},
    "tiles": ["m / TILE_M", "n / TILE_N"],
    "flops": "m * n",
    "args": [{"name": "y", "type": "f32", "size": 1, "access": "inout"}],
}


def seed(name):
    """A real run on each model supplies the rows that the others are copied from."""
    Path("k.c").write_text("void k(float *y) {}")
    Path("k.yaml").write_text(json.dumps(MANIFEST))
    env = {f"SCRIPTED_GPU_{i}": f"Model {i}" for i in range(MODELS)}
    env.update(
        os.environ, SCRIPTED_CARDS=str(MODELS), SCRIPTED_COMPILE_US="1", KTUNE_CACHE_DIR="cache"
    )
    run = f"run k.yaml --device gpus --cache warm --evals 1 --db {name}".split()
    subprocess.run([BUILD / "tests/ktune-scripted", *run], env=env, check=True, capture_output=True)


def trials(problems, chance):
    """In the order of a staged search, which comes back to each shape. One in 30 fails."""
    configs = [
        ("US=100 " + " ".join(f"{name}={v}" for name, v in zip(PARAMS, values)), values)
        for values in itertools.product(*PARAMS.values())
    ]
    chosen = {
        p: configs[:LEADERS] + chance.sample(configs[LEADERS:], TRIALS - LEADERS) for p in problems
    }
    for stage, (problem, m, n) in itertools.product(range(STAGES), problems):
        for config, (tile_m, tile_n, *_) in chosen[problem, m, n][stage::STAGES]:
            us = -(-m // tile_m) * -(-n // tile_n) * (tile_m + tile_n + 99) * chance.uniform(1, 1.3)
            if chance.random() < 1 / 30:
                yield (
                    problem,
                    config,
                    "over_limit",
                    None,
                    "needs 65536 bytes of shared memory; gpu0 has 49152",
                )
            else:
                yield problem, config, "ok", us / 100, ""


def fill(name, shapes):
    chance = random.Random(1)
    sizes = chance.sample(list(itertools.product(range(16, 8192, 48), repeat=2)), shapes)
    clock = (f"2030-01-01 00:00:{tick / 1e6:09.6f}" for tick in itertools.count())
    with contextlib.closing(sqlite3.connect(name)) as db, db:
        db.create_function("moment", 0, lambda: next(clock))
        db.executescript("PRAGMA cache_size = -400000; DELETE FROM trials; DELETE FROM searches")
        copy = """INSERT INTO problems (target, kernel, dtype, shape, cache, weight, flops, bytes, created, used, spaces, decided)
                  SELECT target, kernel, dtype, ?, cache, weight, ?, bytes, moment(), used, spaces, decided
                  FROM problems WHERE id = ?"""
        problems = [
            (db.execute(copy, (f"m={m} n={n}", m * n, model + 1)).lastrowid, m, n)
            for model in range(MODELS)
            for m, n in sizes
        ]
        db.executemany(
            """INSERT INTO trials VALUES (NULL, ?1, 1, ?2, ?3, ?4, ?4 / 50, 9, 30, ?5, 'gpu0',
                   'node17 0123456789abcdef0123456789abcdef', moment())""",
            trials(problems, chance),
        )
        db.execute(
            """INSERT INTO decisions
               SELECT NULL, problem, spaces, 1000, t.id, min(time_us), 2 * time_us, 0, moment()
               FROM trials t JOIN problems p ON p.id = problem GROUP BY problem"""
        )
        db.execute(
            "UPDATE problems SET decision = (SELECT id FROM decisions WHERE problem = problems.id)"
        )


def measure(what, command):
    started = time.monotonic()
    with open("output", "w") as output:
        process = subprocess.Popen(
            [BUILD / "ktune", *command.split()], stdout=output, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
    seconds, cpu_seconds = time.monotonic() - started, usage.ru_utime + usage.ru_stime
    if status:
        sys.exit(f"ktune {command} failed")
    print(
        f"{what:34} {seconds:7.1f} {cpu_seconds:7.1f} {usage.ru_maxrss * 1024 / 1e6:7.0f}",
        flush=True,
    )


def make_databases():
    for name, shapes in (("tenth.db", SHAPES // 10), ("million.db", SHAPES)):
        seed(name)
        fill(name, shapes)
    shutil.copy("million.db", "other.db")
    with contextlib.closing(sqlite3.connect("other.db")) as db, db:
        db.execute("UPDATE targets SET model = 'Other ' || model")


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    # In a process of its own, since a child's peak memory starts from its parent's.
    maker = multiprocessing.get_context("fork").Process(target=make_databases)
    maker.start()
    maker.join()
    print(f"{'':34} {'seconds':>7} {'of CPU':>7} {'MB':>7}")
    measure("merge into a new database", "merge --db new.db million.db")
    measure("merge again", "merge --db new.db million.db")
    measure("merge into another million", "merge --db other.db million.db")
    for show in ("show", "show --all", "show --all --csv", "show --all --json"):
        measure(show, f"{show} --db new.db")
    for form in ("table", "header", "t4"):
        measure(f"export --format {form}", f"export --format {form} --db new.db -o exported")
    measure("report on 100,000 trials", "report --db tenth.db -o report")
    page, *rest = (
        path.stat().st_size for path in [Path("report/index.html"), *Path().glob("report/*")]
    )
    print(f"The page has {page / 1e6:.1f} MB, and its folder {sum(rest) / 1e6:.1f} MB.")
