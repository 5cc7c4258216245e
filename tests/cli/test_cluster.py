"""ktune-mpi, under real Open MPI on this machine's loopback."""

import array
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from cluster import LOOPBACK, MPIRUN
from conftest import ARGS, BUILD, RIGHT
from test_database import finished, query, wait_for
from test_devices import card_of, cards

REAL, SCRIPTED = BUILD / "ktune-mpi", BUILD / "tests/ktune-mpi-scripted"
RUN = ["run", "k.yaml", "--cache", "warm", "--strategy", "exhaustive"]


class Job:
    """A rank is a list of what mpirun gets after `-n 1`."""

    def __init__(self, ktune, ranks):
        words = [str(word) for rank in ranks for word in (":", "-n", 1, *rank)][1:]
        # Open MPI keeps its own memory to the end.
        env = {**ktune.env, **LOOPBACK, "ASAN_OPTIONS": "detect_leaks=0"}
        env["OMPI_MCA_odls_base_sigkill_timeout"] = "0"
        self.ktune = ktune
        self.process = subprocess.Popen(
            [*MPIRUN, *words],
            cwd=ktune.folder,
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )

    def pid_of(self, rank):
        children = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        for pid in " ".join(path.read_text() for path in children).split():
            if (
                f"\0OMPI_COMM_WORLD_RANK={rank}\0"
                in "\0" + Path(f"/proc/{pid}/environ").read_text()
            ):
                return int(pid)

    def end(self, status=0):
        try:
            output = self.process.communicate(timeout=300)[0]
        finally:
            self.process.terminate()
        assert self.process.returncode == status, output
        wait_for(lambda: not self.ktune.workers())
        return output


@pytest.fixture(autouse=True)
def need_open_mpi():
    if not (REAL.exists() and shutil.which("mpirun") and shutil.which("ompi_info")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no Open MPI")


def measured(output):
    return int(re.search(r"measured (\d+) configs", output)[1])


def test_ktune_itself_links_no_mpi():
    assert b"libmpi" in REAL.read_bytes()
    assert b"libmpi" not in (BUILD / "ktune").read_bytes()


@pytest.mark.plain_build
def test_three_ranks_find_what_one_process_does(ktune):
    faults = """
        #if F == 1
        #error planted
        #endif
        if (F == 2) *(volatile int *)8 = 0;
        while (F == 3 && P == 1) *(volatile float *)y = 0;
        if (F == 4 && i == 1000) continue;
    """
    ktune.kernel(faults + RIGHT, params={"P": [0, 1, 2], "F": "range(5)"})
    run = [*RUN, "--device", "cpu0", "--timeout", "2s"]
    output = Job(ktune, [[REAL, *run]] * 3).end()
    assert "1 device on 3 of 3 ranks" in output
    assert measured(output) == 15
    shared = ktune.statuses()
    assert set(shared.values()) == {"ok", "compile_error", "crashed", "timeout", "wrong"}
    assert ktune.winner()["config"] in shared
    shutil.rmtree(ktune.folder / "results")
    ktune(*run)
    assert ktune.statuses() == shared


def test_ranks_need_none_of_the_files_and_use_none_of_their_own(ktune):
    """Rank 0 has no GPU, so every trial runs on a rank whose folder has only impostors."""
    count = 1_100_000  # more than one piece
    ktune.write("x.bin", array.array("f", range(count)).tobytes())
    ktune.write("inc/factor.h", "#define FACTOR 2")
    body = '#include "factor.h"\ny[i] = x[i] == i ? a * x[i] + FACTOR * y[i] : 0;'
    args = [*ARGS[:2], {**ARGS[2], "fill": "x.bin"}, ARGS[3]]
    ktune.kernel(body, params={"US": "range(8, 2, -1)"}, args=args, include="inc")
    ktune.write("shapes.csv", f"n\n{count}\n")
    ktune.write("p.yaml", json.dumps({"tune": [{"manifest": "k.yaml", "shapes": "shapes.csv"}]}))
    for name in ("factor.h", "k.c", "x.bin"):
        ktune.write(f"elsewhere/{name}", "#error not this one")
    run = [SCRIPTED, "run", "p.yaml", "--cache", "warm"]
    gpu = ["-wdir", ktune.folder / "elsewhere", "env", "SCRIPTED_GPU=Far GPU", "SCRIPTED_CARDS=1"]
    output = Job(ktune, [run, [*gpu, *run], [*gpu, "SCRIPTED_FIRST_CARD=1", *run]]).end()
    assert "Far GPU: 2 devices on 2 of 3 ranks" in output
    rows = ktune.rows("show", "--all")
    assert [r["status"] for r in rows] == ["ok"] * 6
    assert {card_of(r) for r in rows} == {0, 1}
    assert ktune.winner()["config"] == "US=3"
    assert len(list((ktune.folder / "elsewhere").iterdir())) == 3


def test_the_ranks_of_a_node_split_its_cards_and_each_model_has_its_search(ktune):
    cards(ktune, 5, {"US": "range(324, 300, -1)"}, gpu_1="Other GPU", broken_3=1)
    output = Job(ktune, [[SCRIPTED, *RUN]] * 2).end()
    assert "Scripted GPU: 4 devices on 2 of 2 ranks" in output
    assert re.search("gpu3 of rank 1 on .* is left out for scripted from now on", output)
    rows = ktune.rows("show", "--all")
    assert len(rows) == measured(output) == 48
    assert {card_of(r) for r in rows} == {0, 1, 2, 4}


@pytest.mark.plain_build
def test_whichever_rank_is_lost_the_same_command_resumes_with_any_number(ktune):
    cards(ktune, 3, {"US": "range(2240, 2000, -1)"})
    ktune.script(compile_us=100_000)  # so that no run ends before its rank is killed
    run = [SCRIPTED, *RUN, "--timeout", "2s"]
    for ranks, victim, ending, status, words in [
        (3, 2, signal.SIGKILL, 137, ""),
        (2, 0, signal.SIGKILL, 137, ""),
        (3, 1, signal.SIGTERM, 1, "rank 1 on .* has left the job; finished trials are kept"),
    ]:
        before = finished(ktune)
        job = Job(ktune, [run] * ranks)
        wait_for(lambda seen=before: len(finished(ktune)) > len(seen) + 5)
        committed = finished(ktune)
        os.kill(job.pid_of(victim), ending)
        assert re.search(words, job.end(status))
        assert before < committed <= finished(ktune)
    before = finished(ktune)
    ktune.script(compile_us=100)
    assert measured(Job(ktune, [run] * 4).end()) == 240 - len(before) > 0
    assert before < finished(ktune)
    assert list(ktune.statuses().values()) == ["ok"] * 240
    assert query(ktune, "PRAGMA integrity_check") == [("ok",)]
    assert measured(ktune(*run[1:]).stderr) == 0


@pytest.mark.plain_build
def test_a_rank_that_goes_silent_ends_the_job(ktune):
    cards(ktune, 2, {"US": "range(9000, 5000, -1)"})
    job = Job(ktune, [[SCRIPTED, *RUN, "--timeout", "2s"]] * 2)
    wait_for(lambda: finished(ktune))
    os.kill(job.pid_of(1), signal.SIGSTOP)
    assert re.search("rank 1 on .* has stopped answering; finished trials are kept", job.end(1))
    assert set(ktune.statuses().values()) == {"ok"}


def test_bad_input_is_told_once_and_ends_every_rank(ktune):
    ktune.kernel()
    output = Job(ktune, [[SCRIPTED, *RUN, "--device", "gpu7"]] * 3).end(2)
    assert output.count("there is no device 'gpu7'") == 1
