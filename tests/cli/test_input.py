"""Files as people write and save them."""

import json
import re
import struct
import subprocess

import pytest
from conftest import ARGS, RIGHT

MANIFEST = """\
kernel: k
source: k.c
shapes: [{n: 100}]
params:
  TILE: [1, 2, 4]
constraints: [TILE < 4]
args:
  - {name: n, type: i32, value: n}
  - {name: a, type: f32, value: 3}
  - {name: x, type: f32, size: n, access: in}
  - {name: y, type: f32, size: n, access: inout}
reference: {source: reference.c, entry: reference}
"""
MERGED = MANIFEST.replace("- {name: x,", "- &x {name: x,").replace(
    "y, type: f32, size: n", "y, <<: *x"
)


@pytest.fixture(autouse=True)
def files(ktune):
    ktune.kernel()


@pytest.mark.parametrize(
    "saved",
    [
        MANIFEST.encode("utf-8-sig"),
        MANIFEST.encode("utf-16"),
        MANIFEST.replace("\n", "\r\n").encode(),
        MERGED.encode(),
        f"---\n{MANIFEST}---\n".encode(),
    ],
    ids=["bom", "utf-16", "crlf", "merge", "markers"],
)
def test_a_saved_manifest_and_source_equal_the_clean_ones(ktune, saved):
    ktune.write("k.yaml", MANIFEST)
    assert "measured 2 configs" in ktune.tune().stderr
    ktune.write("k.yaml", saved)
    ktune.write("k.c", (ktune.folder / "k.c").read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert "measured 0 configs" in ktune.tune().stderr


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("params", "parmas", r"k.yaml:4:1: unknown key 'parmas' \(did you mean 'params'\?\)"),
        ("source: k.c", "kernel: j", "k.yaml:2:1: the key 'kernel' is repeated"),
        ("[1, 2, 4]", "&loop [*loop]", "k.yaml:5:16: the alias"),
        ("[1, 2, 4]", "[" * 40000, r"k.yaml:5:\d+: values nest over"),
        ("[TILE < 4]", "[ceil(n / max(TILE, 2))]", "k.yaml:6:15: .* quote the expression"),
        ("TILE < 4", "TILE_ < 4", r"k.yaml:6:15: unknown name 'TILE_' .* 'TILE'\?"),
        ("TILE < 4", "n % (TILE - 2) == 0", "k.yaml:6:15: division by zero .* with TILE=2"),
        ("TILE < 4", "TILE > 1, TILE < 2", "1 removed by TILE > 1\n +2 removed by TILE < 2"),
        ("  TILE", "\tTILE", "k.yaml:5:1: .*not tabs"),
        ("[1, 2, 4]", "range(10**9)", "k.yaml:5:9: a list has over 4096 values"),
        ("  TILE", "".join(f"  P{i}: [1]\n" for i in range(64)) + "  TILE", "over 64 keys"),
        ("f32, size: n, access: in}", "image2d, size: n, access: in}", "k.yaml:10:21: .*an image"),
        ("size: n, access: in}", "size: n * TILE, access: in}", "k.yaml:10:32: .*only sizes"),
        ("i32, value: n", "i32, value: n / 3", "k.yaml:8:33: .*i32 cannot hold"),
        ("source: k.c", "source: gone.c", "k.yaml:2:9: cannot read gone.c"),
        ("reference: {", "default: {TILE: 4}\n# {", "the default config must be legal"),
        ("n: 100", "n: -1", "k.yaml:3:14: n is -1"),
        ("entry: reference", "entry: referee", "k.yaml: the reference does not build"),
        ("kernel: k", "#" * 2**24, "the limit is 16777216"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_input_names_its_place_and_changes_nothing(ktune, old, new, message):
    ktune.write("k.yaml", MANIFEST.replace(old, new))
    before = set(ktune.folder.iterdir())
    assert re.search(message, ktune.tune(status=2).stderr)
    assert set(ktune.folder.iterdir()) == before


@pytest.mark.parametrize(
    "args, message",
    [
        (["run", "--device", "gpu9"], "this machine has .*cpu0"),
        (["run", "--budgte", "1s"], "did you mean '--budget'"),
        (["run", "--budget", "soon"], "not a time"),
        (["run", "--shape", "m=1,n=1"], "needs 'k'"),
        (["run", "--kernel", "gem"], "no built-in kernel 'gem'"),
        (["show"], "there is no database"),
        (["bench", "--against", "mkl"], "no peer 'mkl'"),
    ],
)
def test_bad_usage(ktune, args, message):
    assert re.search(message, ktune(*args, status=2).stderr)
    assert not (ktune.folder / "results").exists()


def shapes_in(ktune, text, status=0):
    ktune.write("shapes.csv", text)
    ktune.write("p.yaml", "tune: [{kernel: gemm, shapes: shapes.csv}]")
    result = ktune.tune("--dry-run", "--variant", "portable", file="p.yaml", status=status)
    return result.stderr if status else re.findall("portable (.*) on", result.stdout)


@pytest.mark.parametrize(
    "text",
    [
        b"m,n,k,trans_b\n1,2,3,0\n4,5,6,1",
        b"layer,m,n,k,trans_b\n#1,1,2,3,0\n#\n# old,7,8,9,0\n#2,4,5,6,1",
        b"\xef\xbb\xbfM;N;K;Trans B\r\n1;2;3;\r\n4;5;6;TRUE\r\n",
        "m\tn\tk\ttrans_b\r\n1\t2\t3\t0\r\n4\t5\t6\t1\r\n".encode("utf-16"),
        b"\xfe\xff" + "m,n,k,trans_b\n1,2,3,0\n4,5,6,1".encode("utf-16-be"),
        b"M,N,K,transB\n1,2,3,N\n4,5,6,T\n",
        b"m;n;k;Trans B;weight\n1,00E+00;2;3;no;0,5\n4;0.5e1;6;yes;0\n",
        b'm,n,k,trans_b,note\n1,2,3,0,"two\nlines, caf\xe9"\n4,5,6,1,5" wide\n',
        b'Our layers, by size\n\nname\tk\tn\tm\ttrans_b\n"a\tb"\t3\t2\t1.0\t0\n\t\t\t\t\nc\t6\t5\t 4\t1\n',
    ],
)
def test_a_saved_csv_equals_the_clean_one(ktune, text):
    assert shapes_in(ktune, text) == ["m=1 n=2 k=3", "m=4 n=5 k=6 trans_b=1"]


@pytest.mark.parametrize(
    "text, message",
    [
        (b'm,n,k\n\n1,"4,096",3\n', "shapes.csv:3: n is '4,096'"),
        (b"m,n,k\n1,4,096,3\n", "shapes.csv:2: the row has more cells"),
        (b"m,n,k\n#N/A,2,3\n4,5,6\n", "shapes.csv:2: m is '#N/A'"),
        (b"m,n\n1,2\n", "names the sizes of gemm: m n k"),
        ("m,n,k\n1,2,3".encode("utf-16-le"), "UTF-16 with no byte order mark"),
        (b'm,n,k,note\n1,2,3,"first\n4,5,6,b\n', "shapes.csv:2: a quote is not closed"),
        (b'm,n,k,note\n1,2,3,"a\n4,5,6,b\n7,8,9,"c"\n', "shapes.csv:2: a quote is not closed"),
        (b"m;n;k\n1;4.096;3\n", "shapes.csv:2: n is '4.096'"),
        (b"m;n;k;weight\n1;2;3;1,000\n", "shapes.csv:2: weight is '1,000'"),
        (b"m,n,k\n1,2.5E+00,3\n", "shapes.csv:2: n is '2.5E+00'"),
        (b"m,n,k,weight\n1,2,3,-1\n", "the weight '-1'"),
    ],
)
def test_a_doubtful_csv_is_refused_with_its_cause(ktune, text, message):
    assert message in shapes_in(ktune, text, status=2)


def test_names_stay_text(ktune):
    device, kernel = '=a/b "c" */ %s `d` <b> é??/\\', "+k'); DROP TABLE trials; --"
    ktune.script(gpu=device)
    ktune.kernel(kernel=kernel, params={"US": [1], "T": ["unsigned int"]})
    ktune.tune()
    assert (ktune.winner()["model"], ktune.winner()["kernel"]) == ("'" + device, "'" + kernel)
    (row,) = json.loads(ktune("show", "--json").stdout)
    assert (row["model"], row["kernel"], row["config"]) == (device, kernel, "US=1 T=unsigned%20int")
    table = (ktune.folder / "results/ktune.table").read_bytes()
    assert f"device {device}\n".encode() in table
    main = "int main(void) { return fputs(ktune_table(), stdout) < 0; }\n"
    ktune.write("main.c", '#include "results/ktune_selection.h"\n#include <stdio.h>\n' + main)
    for compiler in ("cc -std=c99", "c++ -std=c++17 -x c++"):
        command = f"{compiler} -Wall -pedantic -Werror main.c && ./a.out"
        embedded = subprocess.check_output(command, shell=True, cwd=ktune.folder)
        assert embedded == table.replace(b"manifest ../k.yaml\n", b"")


def npy(code, payload):
    header = f"{{'descr': '{code}', 'fortran_order': False, 'shape': (3,), }}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + payload


@pytest.mark.parametrize(
    "fill, contents, holds",
    [
        ("x.bin", struct.pack("3f", 5, 6, 7), "x[i] == 5 + i"),
        ({"file": "x.bin"}, npy("<f8", struct.pack("3d", 5, 6, 7)), "x[i] == 5 + i"),
        ("n / 2", b"", "x[i] == 1.5"),
        (
            {"random": [10, 11]},
            b"",
            "x[i] >= 10 && x[i] <= 11 && (x[0] != x[1] || (int)(x[0] * 2) == x[0] * 2)",
        ),
    ],
)
def test_fills_reach_the_kernel(ktune, fill, contents, holds):
    ktune.write("x.bin", contents)
    args = [*ARGS[:2], {**ARGS[2], "fill": fill}, ARGS[3]]
    ktune.kernel(f"if ({holds}) {RIGHT}", args=args, shapes=[{"n": 3}])
    ktune.tune()
    assert ktune.statuses() == {"": "ok"}


def test_a_data_file_of_the_wrong_length_is_refused(ktune):
    ktune.write("x.npy", npy("<f4", bytes(12)))
    ktune.kernel(args=[*ARGS[:2], {**ARGS[2], "fill": "x.npy"}, ARGS[3]])
    assert "x.npy: it has 12 bytes of f32; 'x' needs 1001 elements" in ktune.tune(status=2).stderr
    assert not (ktune.folder / "results").exists()


def test_every_command_has_help(ktune):
    commands = ktune("nothing", status=2).stderr.split("there are ")[1].split()
    assert len(commands) >= 9
    for command in commands:
        assert f"\n  {command} " in ktune("--help").stdout
        assert ktune(command, "--help").stdout.startswith(f"usage: ktune {command}")
