"""Other projects, built against an installation of this one."""

import os
import re
import shutil
import subprocess

import pytest
from conftest import BUILD, QUICK_BUILD, ROOT

pytestmark = [pytest.mark.plain_build, pytest.mark.untimed]


def shell(command, folder, env=None):
    result = subprocess.run(
        command, shell=True, cwd=folder, env=env, text=True, capture_output=True, timeout=900
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed in one place and moved to another."""
    folder = tmp_path_factory.mktemp("installed")
    shell(f"cmake --install '{BUILD}' --prefix first && mv first moved", folder)
    return folder / "moved"


@pytest.fixture
def env(prefix):
    return {
        **os.environ,
        "PATH": f"{prefix}/bin:{os.environ['PATH']}",
        "CMAKE_PREFIX_PATH": str(prefix),
        "PKG_CONFIG_PATH": str(next(prefix.glob("**/pkgconfig"))),
    }


@pytest.fixture
def examples(tmp_path):
    return shutil.copytree(ROOT / "examples", tmp_path / "my examples")


def test_the_tutorial_runs_as_written_and_its_header_follows_edits(examples, env, need):
    need("opencl")
    folder, page = examples / "tutorial", (ROOT / "docs/tutorial.md").read_text()
    assert (folder / "row_sums.yaml").read_text() in page
    output = "".join(
        shell("set -e\n" + block, folder, env)
        for block in re.findall(r"```sh\n(.*?)```", page, re.S)
    )
    options = re.search(r"(.*) \(tier: rule\): the last row's sum is 500500", output)[1]
    assert f"config: main {options.replace('-D', '')}\n" in output
    assert "ktune" not in shell("ldd build/tutorial", folder)
    assert "Generating" not in shell("cmake --build build", folder, env)

    shell("mv row_sums.cl .. && cmake --build build && mv ../row_sums.cl .", folder, env)
    with open(folder / "row_sums.cl", "a") as source:
        source.write("#define EDITED\n")
    output = shell("cmake --build build && build/tutorial", folder, env)
    assert "warning: row_sums/main has changed since it was tuned" in output
    assert "(tier: default): the last row's sum is 500500" in output


@pytest.mark.parametrize("api", ["opencl", "vulkan"])
def test_the_library_works_on_a_programs_own_queue(examples, env, need, api):
    need(api)
    env.update(VK_INSTANCE_LAYERS="VK_LAYER_KHRONOS_validation")
    shell("cmake -B build && cmake --build build", examples / f"own_{api}", env)
    output = shell(f"build/own_{api}", examples / f"own_{api}", env)
    assert set(output.splitlines()) == {"0 of 65536 elements are wrong"}


def test_the_library_works_on_a_programs_own_stream_on_gpu0(examples, env, need):
    need("cuda", "gpu0")
    command = "nvcc main.cu $(pkg-config --cflags --libs ktune) -lcuda && ./a.out"
    library = "export LD_LIBRARY_PATH=$(pkg-config --variable=libdir ktune):$LD_LIBRARY_PATH"
    assert "0 of 65536" in shell(f"{library}; {command}", examples / "own_cuda", env)


def test_pkg_config_finds_a_library_that_exports_only_its_api(examples, env, prefix):
    shell("cc gemm/gemm.c $(pkg-config --cflags --libs ktune)", examples, env)
    library = next(prefix.glob("**/libktune.so"))
    exported = set(re.findall(r" (\w+)\n", shell(f"nm -D --defined-only {library}", examples)))
    headers = "".join(path.read_text() for path in prefix.glob("include/ktune/*.h"))
    assert exported == set(re.findall(r"\nKTUNE_API [^(]*?(ktune_\w+)\(", headers))
    assert not re.search("yaml|sqlite", shell(f"ldd {library}", examples))


def test_the_installed_program_finds_its_profiles(tmp_path, env):
    output = shell("ktune run general --device cpu0 --dry-run", tmp_path, env)
    assert "gemm/portable" in output


@pytest.mark.slow
def test_fetchcontent_builds_it_within_another_project(examples, tmp_path, need):
    need("opencl")
    parts = "CMakeLists.txt backends cmake include kernels profiles runtime tuner"
    shell(f"mkdir '{tmp_path}/ktune' && cp -r {parts} '{tmp_path}/ktune'", ROOT)
    identity = "-c user.name=test -c user.email=test@localhost"
    shell(f"git init -qb main && git add . && git {identity} commit -qm all", tmp_path / "ktune")
    output = shell(
        f"cmake -B build -DKTUNE_GIT=file://{tmp_path}/ktune -DCMAKE_BUILD_TYPE=None"
        f" -DKTUNE_GENERATOR='{BUILD}/ktune-generate' -D{' -D'.join(QUICK_BUILD)}"
        " && cmake --build build --target own_opencl -j2 && build/own_opencl",
        examples / "own_opencl",
    )
    assert "0 of 65536 elements are wrong" in output


def test_the_archive_and_the_deb_each_tune_and_dispatch(tmp_path, examples):
    shell(f"cpack --config '{BUILD}/CPackConfig.cmake' -B .", tmp_path)
    assert "libhwloc" in shell("dpkg -f ktune*.deb Depends", tmp_path)
    shell("tar xf ktune*.tar.gz && dpkg -x ktune*.deb deb", tmp_path)
    for root in (next(tmp_path.glob("ktune*/bin")).parent, tmp_path / "deb/usr"):
        assert any(root.glob("**/ktune-config.cmake"))
        libraries = next(root.glob("**/libktune.so.0")).parent
        output = shell(
            f"bin/ktune run --device cpu0 --backend cpu --shape m=256,n=256,k=256 --evals 2"
            f" && cc '{examples}/gemm/gemm.c' -Iinclude -L{libraries} -lktune"
            f" && LD_LIBRARY_PATH={libraries} ./a.out results/ktune.table cpu0",
            root,
        )
        assert "runs the tuned config" in output and "\n0 of 65536 elements are wrong" in output
