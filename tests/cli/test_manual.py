"""Help, the man page and completion agree with the program."""

import re
import subprocess

from conftest import BUILD, ROOT


def complete(*words):
    script = f"""
        . {ROOT}/scripts/completion.bash
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _ktune "$1" "${{@: -1}}" "${{@: -2:1}}"
        echo "${{COMPREPLY[@]}}"
    """
    command = ["bash", "-c", script, "bash", BUILD / "ktune", *words]
    return subprocess.check_output(command, text=True).split()


def test_every_command_has_an_example_and_a_part_of_the_man_page(ktune):
    commands = ktune("?", status=2).stderr.split("there are")[1].split()
    page = (BUILD / "ktune.1").read_text()
    assert sorted(complete("")) == sorted(commands) == sorted(re.findall(r"\.SS (\w+)", page))
    for command in commands:
        (example,) = re.findall(r"example: ktune (.*)", ktune(command, "--help").stdout)
        assert example.startswith(command) and example.replace("-", "\\-") in page
        ktune(*example.split(" > ")[0].split(), "--help")


def test_completion_knows_options_and_the_items_of_lists():
    assert complete("run", "--bu") == ["--budget"]
    assert complete("compare", "--f") == ["--fail-over"]
    assert complete("run", "--backend", "cuda,v") == ["cuda,vulkan"]
    assert complete("run", "file") == []
