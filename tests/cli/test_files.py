"""Nothing of the user's is lost, and no passing trouble of the machine's is kept."""

import fcntl
import gzip
import os
import pty
import shutil
import struct
import subprocess
import termios

import pytest
from conftest import ARGS, RIGHT


def uses(ktune):
    return sorted(line.split()[-1] for line in ktune.table().splitlines() if " use " in line)


def test_a_table_gains_what_a_run_adds_and_keeps_its_rule(ktune):
    ktune.script()
    ktune.kernel(params={"US": [9, 1]}, shapes=[{"n": [10, 20, 30]}])
    ktune.tune()
    rule = [line for line in ktune.table().splitlines() if "cost" in line or "axes" in line]
    (ktune.folder / "results/ktune.db").unlink()
    for _ in range(2):
        ktune.tune("--shape", "n=40")
        assert uses(ktune) == ["n=10", "n=20", "n=30", "n=40"]
        assert all(line in ktune.table() for line in rule)
    ktune.kernel(kernel="other", entry="k", file="other.yaml", params={"US": [1]})
    (ktune.folder / "results/ktune.db").unlink()
    ktune.tune(file="other.yaml")
    assert (
        "tier: exact"
        in ktune(
            "explain", "--table", "results/ktune.table", "--kernel", "k", "--shape", "n=20"
        ).stdout
    )
    assert "ktune_k_select" in (ktune.folder / "results/ktune_selection.h").read_text()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("ktune-table 1", "ktune-table 99", "version '99'"),
        ("\ndevice", "\n<<<<<<< HEAD\ndevice", "merge conflict"),
    ],
)
def test_a_table_that_cannot_be_read_is_left_alone(ktune, old, new, cause):
    ktune.kernel()
    ktune.tune()
    damaged = ktune.table().replace(old, new, 1)
    (ktune.folder / "results/ktune.table").write_text(damaged)
    assert cause in ktune.tune("--shape", "n=5", status=1).stderr
    assert ktune.table() == damaged
    assert len(ktune.rows("show")) == 2


@pytest.mark.parametrize(
    "change", [lambda t: t.replace("\n", " \t\r\n").encode(), lambda t: t.encode("utf-16")]
)
def test_a_table_as_an_editor_saves_it_is_the_same_table(ktune, change):
    ktune.kernel()
    ktune.tune()
    ktune.write("results/saved.table", change(ktune.table()))
    told = ktune("explain", "--table", "results/saved.table", "--kernel", "k", "--shape", "n=1001")
    assert "tier: exact" in told.stdout


@pytest.mark.plain_build
@pytest.mark.parametrize(
    ("victim", "command"),
    [
        ("b.db", "export --format header -o b.db"),
        ("b.db", "export --format header -o x.h --depfile b.db"),
        ("k.c", "export --format t4 -o k.c"),
        ("k.yaml", "export --format table -o k.yaml"),
        ("k.yaml", "export --format header -o x.h --depfile k.yaml"),
        ("results/ktune.table", "export --format header -o results/ktune.table"),
        ("site/index.html", "report -o site"),
        ("mine_selection.h", "run k.yaml --db mine.db"),
    ],
)
def test_no_output_replaces_a_file_of_another_kind(ktune, victim, command):
    ktune.kernel()
    ktune.tune()
    shutil.copy(ktune.folder / "results/ktune.db", ktune.folder / "b.db")
    ktune.write("site/index.html", "<p>mine</p>")
    ktune.write("mine_selection.h", "int mine;")
    before = (ktune.folder / victim).read_bytes()
    assert "will not overwrite" in ktune(*command.split(), status=2).stderr
    assert (ktune.folder / victim).read_bytes() == before


def test_each_output_replaces_its_own_earlier_self(ktune):
    ktune.kernel()
    ktune.tune()
    for _ in range(2):
        ktune("export", "--format", "header", "-o", "a b.h", "--depfile", "a.d")
        ktune("export", "--format", "t4", "-o", "a.json")
        ktune("export", "--format", "table", "-o", "a.table")
    assert (ktune.folder / "a.d").read_text().startswith("a\\ b.h : ")


@pytest.mark.plain_build
@pytest.mark.parametrize("signal", ["INT", "KILL"])
def test_an_interrupted_report_leaves_the_earlier_one_whole(ktune, signal):
    ktune.script()
    ktune.kernel(params={"US": [9, 1]}, shapes=[{"n": [10, 20]}])
    ktune.tune()
    ktune("report", "-o", "r")
    before = {path.name: path.read_bytes() for path in (ktune.folder / "r").iterdir()}
    assert any(name.endswith(".svg") for name in before)
    ktune.tune("--shape", "n=30")
    ktune.write("bin/gnuplot", f"#!/bin/sh\nkill -{signal} $PPID\n").chmod(0o755)
    ktune.env["PATH"] = f"{ktune.folder}/bin:{ktune.env['PATH']}"
    ktune("report", "-o", "r", status=130 if signal == "INT" else -9)
    assert {path.name: path.read_bytes() for path in (ktune.folder / "r").iterdir()} == before


def test_a_reader_whose_output_waits_stops_no_run(ktune):
    ktune.script(compile_us=1)
    ktune.kernel(params={"US": "range(1, 400)", "NOTE": ["x" * 60]}, reference=None, args=[ARGS[3]])
    ktune.tune("--strategy", "exhaustive")
    command = [ktune.program, "show", "--all", "--json"]
    with subprocess.Popen(command, cwd=ktune.folder, stdout=subprocess.PIPE) as reader:
        reader.stdout.read(1)
        assert "waiting" not in ktune.tune("--shape", "n=7", "--evals", 2).stderr
        assert reader.poll() is None
        reader.kill()


def test_the_database_follows_the_umask(ktune):
    ktune.kernel()
    before = os.umask(0o002)
    try:
        ktune.tune()
    finally:
        os.umask(before)
    assert (ktune.folder / "results/ktune.db").stat().st_mode & 0o777 == 0o664


def test_an_edited_kernel_costs_no_header(ktune, need):
    need("opencl")
    keys = {"shapes": [{"n": 64}], "groups": ["n / 32"], "constraints": ["n % 32 == 0"]}
    ktune.kernel(RIGHT, "opencl", **keys)
    ktune.tune()
    ktune.kernel(RIGHT + ";", "opencl", **keys)
    result = ktune("export", "--format", "header", "-o", "-")
    assert "has changed since it was tuned" in result.stderr
    assert "ktune_k_kt_fill_0" in result.stdout and "leaves out" not in result.stderr


# ---- The machine's failures ----

TROUBLES = {
    "kill -KILL $$": "stopped from outside",
    "echo 'cc: fatal error: Killed signal terminated program cc1' >&2; exit 1": "Killed signal",
    "echo 'error writing to /tmp/cc.s: No space left on device' >&2; exit 1": "No space",
    "echo 'cc1: out of memory allocating 65536 bytes' >&2; exit 1": "out of memory",
}


@pytest.mark.parametrize("trouble", TROUBLES)
def test_a_compile_that_the_machine_spoilt_is_tried_again(ktune, trouble):
    compiler = f"""\
        #!/bin/sh
        code=$(cat)
        case $code in *"define F 7"*) if [ -e trouble ]; then {trouble}; fi ;; esac
        printf '%s\\n' "$code" | cc "$@"
    """
    ktune.write("my-cc", compiler).chmod(0o755)
    ktune.env.update(CC=str(ktune.folder / "my-cc"), KTUNE_CACHE_DIR=str(ktune.folder / "cache"))
    ktune.kernel(params={"F": [0, 7]})
    ktune.write("trouble", "")
    assert TROUBLES[trouble] in ktune.tune().stderr
    assert ktune.statuses() == {"F=0": "ok"}
    (ktune.folder / "trouble").unlink()
    ktune.tune()
    assert ktune.statuses() == {"F=0": "ok", "F=7": "ok"}


def test_a_killed_worker_disables_no_default(ktune):
    body = 'int access(const char *, int), raise(int); if (!access("trouble", 0)) raise(9);'
    ktune.kernel("if (!i) {" + body + "}" + RIGHT)
    ktune.write("trouble", "")
    assert "no fault of their config" in ktune.tune(status=1).stderr
    (ktune.folder / "trouble").unlink()
    ktune.tune()
    assert ktune.statuses() == {"": "ok"}


def test_a_crash_that_does_not_repeat_is_not_kept(ktune):
    body = 'int unlink(const char *); if (!i && !unlink("trouble")) __builtin_trap();'
    ktune.kernel(body + RIGHT)
    ktune.write("trouble", "")
    ktune.tune()
    assert ktune.statuses() == {"": "ok"}


def test_a_run_says_what_it_waits_for(ktune):
    ktune.script(cards=1, first_card=77)
    ktune.kernel(params={"US": [1]}, shapes=[{"n": [1, 2, 3]}])
    ktune.env["KTUNE_LOCK_DIR"] = str(ktune.folder)
    ktune.tune("--db", "first.db")
    with open(ktune.folder / "ktune-7e57:4d:00.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        said = ktune.tune("--budget", "4s", status=1).stderr
    assert said.count("waiting for another tuner on this machine") == 1
    assert said.count("3 of 3 problems were left untried") == 1
    assert "larger --budget" not in said


def test_the_line_of_progress_fits_the_terminal(ktune):
    ktune.script(compile_us=100000)
    ktune.kernel(kernel="a long name " * 8 + "é", params={"US": "range(1, 9)"}, reference=None)
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 60, 0, 0))
    subprocess.run(
        [ktune.program, "run", "k.yaml"], cwd=ktune.folder, env=ktune.env, stderr=theirs, check=True
    )
    lines = os.read(ours, 1 << 16).decode().replace("\x1b[K", "").split("\r\n")
    redrawn = [piece for line in lines for piece in line.split("\r")[:-1] if piece]
    assert redrawn and all(len(piece) < 60 and "trials" in piece for piece in redrawn)


# ---- Bounds ----


def test_the_cache_drops_what_was_used_longest_ago(ktune):
    cache = ktune.folder / "cache"
    ktune.env["KTUNE_CACHE_DIR"] = str(cache)
    for age in range(12):
        path = ktune.write(f"cache/{age:016x}", "")
        os.truncate(path, 100 << 20)
        os.utime(path, (0, 1_000_000 - age))
    ktune.write("cache/notes.txt", "mine")
    ktune.kernel()
    ktune.tune()
    assert [age for age in range(12) if (cache / f"{age:016x}").exists()] == list(range(7))
    assert (cache / "notes.txt").exists()


def test_a_file_that_unpacks_without_end_is_refused(ktune):
    ktune.write("bomb.json.gz", gzip.compress(b"[" + b"[]," * (8 << 20) + b"[]]"))
    assert "over 200 times its size" in ktune("import", "bomb.json.gz", status=2).stderr


@pytest.mark.plain_build
def test_opening_a_device_again_loads_no_second_copy_of_a_host_kernel(ktune):
    ktune.kernel()
    ktune.tune()
    app = ktune.build("""
        #include <stdio.h>
        #include <stdlib.h>
        #include <unistd.h>
        int main(void) {
            for (int i = 0; i < 20; i++) {
                ktune_device *device; ktune_queue *queue; float x[4] = {0}, y[4] = {0};
                ktune_options options = {sizeof options, .backend = "cpu", .table_path = "results/ktune.table"};
                ktune_kernel_desc desc = {sizeof desc, .name = "k", .sizes = &(ktune_size){"n", 4}, .size_count = 1};
                if (ktune_open("cpu0", &options, &device) || ktune_queue_create(device, &queue) ||
                    ktune_run(queue, &desc, (ktune_buffer[]){{x}, {y}}))
                    return 1;
                ktune_queue_destroy(queue);
                ktune_close(device);
            }
            return system("cat /proc/$PPID/maps");
        }
    """)
    lines = subprocess.check_output([app], cwd=ktune.folder, text=True).splitlines()
    assert sum("memfd:ktune" in line and " r-xp " in line for line in lines) == 1
