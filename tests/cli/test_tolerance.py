"""The default tolerance passes right kernels, however they round, and hides no error."""

import json

import pytest
from conftest import warnings_in


def tune(ktune, right, body, modes=(0,), n=4096, y="n", types=("f32", "f32"), status=0, **keys):
    """The reference is `right`, or for None the default config. MODE is the parameter."""
    names = {"f32": "float", "f64": "double", "i32": "int", "u8": "unsigned char"}
    names["bf16"] = "unsigned short"
    opening = "#include <math.h>\nvoid %s(int n, %s *x, %s *y) { %s }"
    ktune.write("k.c", opening % ("k", *(names[t] for t in types), body))
    ktune.write("r.c", opening % ("r", *(names[t] for t in types), right))
    manifest = {
        "kernel": "k",
        "source": "k.c",
        "shapes": [{"n": n}],
        "params": {"MODE": list(modes)},
        "args": [
            {"name": "n", "type": "i32", "value": "n"},
            {"name": "x", "type": types[0], "size": "n", "access": "in", **keys.pop("x", {})},
            {"name": "y", "type": types[1], "size": y, "access": "out"},
        ],
        "reference": right and {"source": "r.c", "entry": "r"},
        **keys,
    }
    ktune.write("k.yaml", json.dumps(manifest))
    return ktune.tune(status=status).stderr


def each(statement):
    return f"for (int i = 0; i < n; i++) {{ {statement} }}"


def total(kind, term, result="s"):
    return f"{kind} s = 0; {each(f's += {term};')} *y = {result};"


ROW_ARGMAX = "for (int r = 0; r < n / 16; r++) { y[r] = 0; for (int c = 1; c < 16; c++)"
ROW_ARGMAX += " if (x[16 * r + c] %s x[16 * r + y[r]]) y[r] = c; }"
BOX = "double s = 0; for (int j = i; j >= 0 && j > i - 9; j--) s += x[j]; y[i] = s;"
ARE_RIGHT = {
    "a long sum of squares, one by one": (
        total("double", "(double)x[i] * x[i]"),
        total("float", "x[i] * x[i]"),
        {"n": 10_000_000, "y": 1},
    ),
    "a long sum whose zeros count too": (
        total("double", "exp(x[i] - 0.9)"),
        total("float", "expf(x[i] - 0.9f)"),
        {"n": 3_000_000, "y": 1},
    ),
    "a long sum of one constant": (
        total("double", "x[i]"),
        total("float", "x[i]"),
        {"n": 1_000_000, "y": 1, "x": {"fill": 0.1}},
    ),
    "a mean that scales each term": (
        total("double", "x[i]", "s / n"),
        total("float", "x[i] / n"),
        {"n": 100_003, "y": 1},
    ),
    "a long scan of positive terms": (
        "double s = 0;" + each("y[i] = s += x[i] * x[i];"),
        "float s = 0;" + each("y[i] = s += x[i] * x[i];"),
        {"n": 2_000_000},
    ),
    "a variance by its two moments": (
        "double m = 0;" + each("m += x[i] / (double)n;") + total("double", "pow(x[i] - m, 2) / n"),
        "float a = 0, b = 0;"
        + each("a += x[i], b += x[i] * x[i];")
        + "*y = b / n - a / n * a / n;",
        {"y": 1, "rules": ["n >= 1"]},
    ),
    "a box filter as a running sum": (
        each(BOX),
        "float s = 0;" + each("s += x[i]; if (i >= 9) s -= x[i - 9]; y[i] = s;"),
        {},
    ),
    "tanh by exponentials": (
        each("y[i] = tanh(x[i]);"),
        each("y[i] = (expf(2 * x[i]) - 1) / (expf(2 * x[i]) + 1);"),
        {"n": 1_000_000},
    ),
    "one less a cosine": (
        each("y[i] = 1 - cos(x[i]);"),
        each("y[i] = 1 - cosf(x[i]);"),
        {"n": 1_000_000},
    ),
    "the tail of a GELU": (
        each("y[i] = 5.0 * x[i] * erfc(-10.0 * x[i] / sqrt(2));"),
        each("y[i] = 5 * x[i] * (1 + erff(10 * x[i] * 0.70710678f));"),
        {"n": 100_000},
    ),
    "an argmax that breaks ties the other way": (
        ROW_ARGMAX % ">",
        ROW_ARGMAX % ">=",
        {"y": "n // 16", "types": ("f32", "i32"), "rules": ["n >= 16"]},
    ),
    "a quantizer that multiplies by an inverse": (
        each("y[i] = lrint(x[i] / 0.0007);"),
        each("y[i] = lrintf(x[i] * (1 / 0.0007f));"),
        {"n": 1_000_000, "types": ("f32", "i32")},
    ),
    "a signed filter over bytes": (
        each("y[i] = 0.3 * x[i] - 0.1 * x[i / 2] - 0.2 * x[i / 3];"),
        each("y[i] = 0.3f * x[i] - 0.1f * x[i / 2] - 0.2f * x[i / 3];"),
        {"n": 100_000, "types": ("u8", "f32")},
    ),
    "doubles beyond the range of floats": (
        each("y[i] = exp(300 * x[i]);"),
        each("y[i] = pow(exp(100 * x[i]), 3);"),
        {"types": ("f64", "f64")},
    ),
    "a division by what may be zero": (
        each("y[i] = 1.0 / x[i];"),
        each("y[i] = x[i] / (x[i] * x[i]);"),
        {},
    ),
}


@pytest.mark.plain_build
@pytest.mark.parametrize("name", ARE_RIGHT)
def test_a_right_kernel_needs_no_tolerance(ktune, name):
    right, body, keys = ARE_RIGHT[name]
    assert not warnings_in(tune(ktune, right, body, **keys))
    assert ktune.statuses() == {"MODE=0": "ok"}


SCALED = "y[i] = x[i] * (i % 4 ? 1e6f : 1e-6f)"
ARE_WRONG = {
    "small results among large ones": (
        each(SCALED + ";"),
        each(SCALED + " * (MODE && i % 4 == 0 ? 1.001f : 1);"),
        {},
    ),
    "the small results of an exponential": (
        each("y[i] = exp(30.0 * x[i]);"),
        each("y[i] = MODE && x[i] < -0.8f ? 0 : expf(30 * x[i]);"),
        {},
    ),
    "tiny doubles": (
        each("y[i] = exp(300 * x[i]);"),
        each("y[i] = MODE && x[i] < -0.5 ? 0 : exp(300 * x[i]);"),
        {"types": ("f64", "f64")},
    ),
    "one term in the midst of ten million": (
        total("double", "x[i] * x[i]"),
        total("double", "MODE && i == 7654321 ? 0 : x[i] * x[i]"),
        {"n": 10_000_000, "y": 1},
    ),
    "the last term of a long mean": (
        total("double", "x[i]", "s / n"),
        total("double", "MODE && i == n - 1 ? 0 : x[i]", "s / n"),
        {"n": 10_000_000, "y": 1},
    ),
    "the last term of a range that has no zero": (
        total("double", "x[i]", "s"),
        total("double", "MODE && i == n - 1 ? 0 : x[i]", "s"),
        {"n": 100_000, "y": 1, "x": {"fill": {"random": [1, 2]}}},
    ),
}


@pytest.mark.plain_build
@pytest.mark.parametrize("name", ARE_WRONG)
def test_no_error_hides(ktune, name):
    right, body, keys = ARE_WRONG[name]
    said = tune(ktune, right, body, modes=(0, 1), **keys)
    statuses = ktune.statuses()
    assert statuses["MODE=0"] == "ok"
    assert statuses["MODE=1"] == "wrong", said


def test_an_f16_may_be_one_subnormal_step_off_but_not_zero(ktune):
    source = "void %s(int n, unsigned short *y) { while (n--) y[n] = %s; }"
    args = [
        {"name": "n", "type": "i32", "value": "n"},
        {"name": "y", "type": "f16", "size": "n", "access": "out"},
    ]
    ktune.kernel(params={"STEPS": [20, 21, 0, 23]}, args=args)
    ktune.write("k.c", source % ("k", "STEPS"))
    ktune.write("reference.c", source % ("reference", "20"))
    ktune.tune()
    assert ktune.statuses() == {
        f"STEPS={s}": "ok" if s in (20, 21) else "wrong" for s in (20, 21, 0, 23)
    }


def test_inputs_that_give_nan_are_named_as_the_cause(ktune):
    said = tune(ktune, each("y[i] = sqrt(x[i] - 0.8);"), each("y[i] = sqrt(x[i] - 0.8);"))
    assert "the inputs give NaN in 90% of 'y'" in said and "fill:" in said
    said = tune(ktune, each("y[i] = sqrt(x[i] - 2);"), each("y[i] = sqrt(x[i] - 2);"), status=2)
    assert "the inputs give NaN in all of 'y'" in said and "fill:" in said


def test_integers_take_their_whole_range_unless_they_are_indices(ktune):
    keys = {"modes": (0, 1), "types": ("i32", "i32")}
    tune(ktune, each("y[i] = x[i];"), each("y[i] = MODE ? (short)x[i] : x[i];"), **keys)
    assert ktune.statuses() == {"MODE=0": "ok", "MODE=1": "wrong"}
    assert "the type's whole range" in ktune.trials()["MODE=1"]["detail"]
    lookup = "static int table[256] = {1, 2, 3};" + each("y[i] = table[x[i] + 128];")
    assert not warnings_in(tune(ktune, lookup, lookup, **keys))
    assert ktune.statuses() == {"MODE=0": "ok", "MODE=1": "ok"}


def test_a_coarse_kernel_keeps_its_stated_tolerance_on_other_data(ktune):
    coarse = total("float", "rintf(x[i] * 512) / 512 * 1.001f")
    said = tune(ktune, total("double", "x[i]"), coarse, y=1, tolerance={"absolute": 0.3})
    assert not warnings_in(said)
    assert ktune.statuses() == {"MODE=0": "ok"}


def test_a_conversion_that_truncates_is_wrong_unless_a_tolerance_allows_it(ktune):
    narrow = "union { float f; unsigned u; } v = {x[i] / 3}; y[i] = (v.u + %s) >> 16;"
    nearest = "0x7FFF + (v.u >> 16 & 1)"
    body = each(narrow % f"(MODE == 0 ? {nearest} : MODE == 1 ? 0x8000 : MODE == 2 ? 0 : 0xFFFF)")
    keys = {"modes": range(4), "types": ("f32", "bf16")}
    tune(ktune, each(narrow % nearest), body, **keys)
    assert list(ktune.statuses().values()).count("ok") == 2
    assert all("is not rounded to nearest" in ktune.trials()[f"MODE={m}"]["detail"] for m in (2, 3))
    tune(ktune, each(narrow % nearest), body, tolerance={"relative": 0.01}, **keys)
    assert set(ktune.statuses().values()) == {"ok"}
