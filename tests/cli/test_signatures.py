"""A kernel is compiled from what its manifest says, and called as the manifest says."""

import subprocess

import pytest
from conftest import ARGS, RIGHT

N, A, X, Y = ARGS
MISTAKES = {
    "a": [A, N, X, Y],
    "x": [N, A, {**X, "type": "f64"}, Y],
    "y": [N, A, X, {**Y, "type": "i32"}],
}


@pytest.mark.parametrize("name", MISTAKES)
@pytest.mark.parametrize("api", ["cpu", "opencl"])
def test_an_argument_that_does_not_suit_its_parameter_is_named(ktune, need, api, name):
    need(api)
    ktune.kernel(backend=api, args=MISTAKES[name], reference=None)
    assert f"the argument {name} is " in ktune.tune(status=1).stderr


@pytest.mark.parametrize("name", MISTAKES)
def test_an_argument_that_does_not_suit_its_parameter_on_gpu0(ktune, need, name):
    need("cuda", "gpu0")
    ktune.kernel(backend="cuda", args=MISTAKES[name], reference=None)
    assert f"the argument {name} is " in ktune("run", "k.yaml", status=1).stderr


def test_a_references_parameters_are_checked_through_its_typedefs(ktune):
    ktune.kernel()
    source = "typedef double real; void reference(int n, float a,\n const real x[], float *y) {}"
    ktune.write("reference.c", source)
    assert "the argument x is a buffer of f32" in ktune.tune(status=2).stderr


def test_parameters_that_read_the_same_values_are_accepted(ktune):
    ktune.kernel()
    source = """
        #include <stddef.h>
        struct one { float value; };
        /* k(float n) { */
        void k(size_t n, double a, const struct one *restrict x, void *out)
        {
            for (float *y = out; n--;)
                y[n] = a * x[n].value + 2 * y[n];
        }
    """
    ktune.write("k.c", source)
    ktune.tune()
    assert ktune.statuses() == {"": "ok"}


@pytest.mark.parametrize("option", ["-DP=1", "-D P", "-DQ=1"])
def test_an_option_that_would_lose_to_a_macro_is_refused(ktune, option):
    ktune.kernel(params={"P": [2]}, defines={"Q": "P + 1"}, options=[option])
    assert "would lose to the parameter or define" in ktune.tune(status=2).stderr


@pytest.mark.parametrize("how", ["source", "object", "library"])
def test_an_edit_to_a_linked_file_is_noticed(ktune, how):
    options = {"source": "helper.c", "object": "helper.o", "library": "-L. -lhelper"}[how]
    ktune.kernel("float factor(void); y[i] = a * x[i] + factor() * y[i];", options=options)
    ktune.write("helper.c", '#include "factor.h"\nfloat factor(void) { return FACTOR; }')
    for factor, status in [(2, 0), (3, 1), (2, 0)]:
        ktune.write("factor.h", f"#define FACTOR {factor}")
        build = "cc -fPIC -c helper.c && ar rcD libhelper.a helper.o"
        subprocess.run(build, shell=True, cwd=ktune.folder, check=True)
        ktune.tune(status=status)


def test_the_compilers_environment_is_in_the_caches_key(ktune):
    ktune.kernel("#include <factor.h>\n" + RIGHT.replace("2.0f", "FACTOR"))
    for factor, status in [(2, 0), (3, 1)]:
        ktune.write(f"{factor}/factor.h", f"#define FACTOR {factor}")
        ktune.env["CPATH"] = str(ktune.folder / str(factor))
        ktune.tune("--db", f"{factor}.db", status=status)
