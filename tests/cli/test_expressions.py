"""Expressions and spaces, against Python itself."""

import itertools
import math
import random
import re
import subprocess

import pytest
from conftest import BUILD

FUNCTIONS = {"ceil": math.ceil, "floor": math.floor}


def generate(chance, depth, atoms):
    def part():
        return generate(chance, depth - 1, atoms)

    if depth == 0:
        return chance.choice(atoms)
    operator = chance.choice("+ - * / // % < <= == != > >= and or & | ^".split())
    return chance.choice(
        [
            lambda: f"{part()} {operator} {part()}",
            lambda: f"{part()} {operator} {part()}",
            lambda: f"({part()})",
            lambda: f"(not {part()})",
            lambda: f"-{chance.choice(atoms)} ** {chance.choice(['2', '3', '-1'])}",
            lambda: f"({part()} if {part()} else {part()})",
            lambda: f"{chance.choice(['min', 'max'])}({part()}, {part()})",
            lambda: f"{chance.choice(['ceil', 'floor', 'abs', 'int'])}({part()})",
            lambda: f"({part()} not in [1, 2, 8])",
        ]
    )()


def ours(expressions):
    output = subprocess.check_output(
        [BUILD / "tests/evaluate"], input="\n".join(expressions), text=True
    )
    return [
        None if "error" in line else [float(v) for v in line.split()]
        for line in output.splitlines()
    ]


def pythons(expression):
    try:
        result = eval(expression, dict(FUNCTIONS))
    except (ZeroDivisionError, TypeError):
        return None
    return [float(v) for v in (result if isinstance(result, (list, range)) else [result])]


def test_random_expressions_mean_what_they_mean_in_python():
    chance = random.Random(28)
    expressions = [generate(chance, 3, "0 1 2 3 7 8 -5 0.5 2.25".split()) for _ in range(5000)]
    expressions += [
        "-7 // 2",
        "32 <= 8 * 8 <= 1024",
        "8 % (4 / 2) == 0",
        "2 ** 3 ** 2",
        "1 << 10 >> 2",
    ]
    expressions += [
        "[2**i for i in range(6) if i != 2]",
        "[1] + list(range(32, 0, -8))",
        "1_000 + 0x10",
    ]
    expressions += [
        "sum(i * max([j for j in range(i)]) for i in (2, 3))",
        "'a' in ['a', 'b']",
        "1e3",
    ]
    assert dict(zip(expressions, ours(expressions))) == {e: pythons(e) for e in expressions}


def test_what_cannot_be_computed_is_an_error():
    hard = [
        "1 // 0",
        "2 ** 64",
        "(" * 40000,
        "-" * 40000 + "1",
        "1+" * 40000 + "1",
        "sum(range(10**15))",
    ]
    assert ours(hard) == [None] * len(hard)


@pytest.mark.parametrize("seed", range(12))
def test_a_space_is_what_brute_force_gives(ktune, seed):
    chance = random.Random(seed)
    params = {name: chance.sample(range(1, 9), chance.randint(2, 3)) for name in "ABCD"}
    configs = [dict(zip(params, values)) for values in itertools.product(*params.values())]
    constraints, valid = [], configs
    while len(constraints) < 3:
        text = generate(chance, 2, [*params, "2", "5"])
        try:
            kept = [c for c in configs if eval(text, {**FUNCTIONS, **c}) and c in valid]
        except (ZeroDivisionError, TypeError):
            continue
        if 0 < len(kept) <= max(0.7 * len(valid), 1):
            constraints, valid = [*constraints, text], kept

    ktune.script()
    ktune.kernel(params={"US": [1], **params}, constraints=constraints)
    counted = ktune.tune("--dry-run").stdout
    assert f": {len(valid)} of {len(configs)} configs" in counted
    assert sum(map(int, re.findall(r"(\d+) removed", counted))) == len(configs) - len(valid)
    ktune.tune("--strategy", ["exhaustive", "random", "auto", "annealing"][seed % 4])
    assert set(ktune.trials()) == {"US=1 A={A} B={B} C={C} D={D}".format(**c) for c in valid}


def test_disjoint_holds_for_every_view_of_an_array_and_never_where_elements_meet():
    def offsets(axes):
        return [
            sum(steps) for steps in itertools.product(*([s * i for i in range(n)] for n, s in axes))
        ]

    def disjoint(layouts):
        return ours([f"disjoint({', '.join(f'{n}, {s}' for n, s in axes)})" for axes in layouts])

    layouts = list(itertools.product(itertools.product(range(4), range(7)), repeat=3))
    for axes, answer in zip(layouts, disjoint(layouts), strict=True):
        assert answer == [0] or len(set(offsets(axes))) == len(offsets(axes)), axes
    views = [
        order
        for steps in itertools.product([1, 2, 3, 9], repeat=3)
        for order in itertools.permutations(
            (len(range(0, n, step)), s * step) for n, s, step in zip((4, 5, 7), (35, 7, 1), steps)
        )
    ]
    assert disjoint([*views, [(0, 0), (5, 0)]]) == [[1]] * (len(views) + 1)
