"""Runs the built programs in a scratch folder. $KTUNE_BUILD is the build folder."""

import csv
import io
import json
import os
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("KTUNE_BUILD", ROOT / "build")).resolve()
SEED = int(os.environ.get("KTUNE_SEED", 1))  # of the tests that draw their cases
# The CMake settings with which tests that build ktune again take the least time.
QUICK_BUILD = ["CMAKE_C_FLAGS=-Og", "KTUNE_DESCRIPTOR_OPTIONS=-O0"]

# y = 3x + 2y. A test supplies the body, in which the element's index is `i`.
SOURCES = {
    "cpu": ("k.c", "void k(int n, float a, float *x, float *y) { for (int i = 0; i < n; i++) {\n"),
    "opencl": (
        "k.cl",
        "__kernel void k(int n, float a, __global float *x, __global float *y) {"
        " int i = get_global_id(0); if (i < n) {\n",
    ),
    "cuda": (
        "k.cu",
        "__global__ void __launch_bounds__(64) k(int n, float a, float *x, float *y) {"
        " int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) {\n",
    ),
    "vulkan": (
        "k.comp",
        "#version 450\nlayout(local_size_x = 32) in;"
        " layout(push_constant) uniform P { int n; float a; };"
        " layout(binding = 0) buffer X { float x[]; }; layout(binding = 1) buffer Y { float y[]; };"
        " void main() { int i = int(gl_GlobalInvocationID.x); if (i < n) {\n",
    ),
}
RIGHT = "y[i] = a * x[i] + 2.0f * y[i];"
REFERENCE = (
    f"void reference(int n, float a, float *x, float *y) {{ for (int i = 0; i < n; i++) {RIGHT} }}"
)
ARGS = [
    {"name": "n", "type": "i32", "value": "n"},
    {"name": "a", "type": "f32", "value": 3},
    {"name": "x", "type": "f32", "size": "n", "access": "in"},
    {"name": "y", "type": "f32", "size": "n", "access": "inout"},
]


class Ktune:
    def __init__(self, folder):
        self.folder = folder
        self.program = BUILD / "ktune"
        self.env = dict(os.environ)

    def __call__(self, *args, status=0):
        result = subprocess.run(
            [self.program, *map(str, args)],
            cwd=self.folder,
            env=self.env,
            capture_output=True,
            errors="replace",
            timeout=900,
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result

    def start(self, *args):
        return subprocess.Popen(
            [self.program, *map(str, args)],
            cwd=self.folder,
            env=self.env,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )

    def script(self, **settings):
        """Switches to the scripted backend, as the machine's one GPU."""
        self.program = BUILD / "tests" / "ktune-scripted"
        self.env["SCRIPTED_GPU"] = "Scripted GPU"
        self.env.update({f"SCRIPTED_{name.upper()}": str(v) for name, v in settings.items()})

    def write(self, name, contents):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        is_text = isinstance(contents, str)
        path.write_bytes(textwrap.dedent(contents).encode() if is_text else contents)
        return path

    def kernel(self, body=RIGHT, backend="cpu", file="k.yaml", **keys):
        """Writes a manifest, as JSON, which is YAML too."""
        source, opening = SOURCES[backend]
        self.write(source, opening + textwrap.dedent(body) + "\n}}\n")
        self.write("reference.c", REFERENCE)
        manifest = {
            "kernel": "k",
            "source": source,
            "entry": "k",
            "shapes": [{"n": 1001}],
            "workgroup": [32],
            "groups": ["ceil(n / 32)"],
            "args": ARGS,
            "reference": {"source": "reference.c", "entry": "reference"},
            **keys,
        }
        return self.write(file, json.dumps(manifest, indent=1, ensure_ascii=False))

    def tune(self, *args, file="k.yaml", status=0):
        device = [] if "SCRIPTED_GPU" in self.env else ["--device", "cpu0"]
        return self("run", file, "--cache", "warm", *device, *args, status=status)

    def build(self, source, *more):
        """Builds a program on the library of a build without sanitizers, and gives its path."""
        self.write("app.c", "#include <ktune/ktune.h>\n" + textwrap.dedent(source))
        options = [f"-I{ROOT}/include", f"-L{BUILD}", "-lktune", f"-Wl,-rpath,{BUILD}"]
        subprocess.run(["cc", "app.c", "-o", "app", *options, *more], cwd=self.folder, check=True)
        return self.folder / "app"

    def rows(self, *args):
        return list(csv.DictReader(io.StringIO(self(*args, "--csv").stdout)))

    def trials(self):
        return {row["config"]: row for row in self.rows("show", "--all") if row["stale"] == "0"}

    def statuses(self):
        return {config: row["status"] for config, row in self.trials().items()}

    def table(self):
        return (self.folder / "results/ktune.table").read_text()

    def winner(self):
        (row,) = self.rows("show")
        return row

    def workers(self):
        """The processes that still run in the scratch folder."""
        found = []
        for link in Path("/proc").glob("[0-9]*/cwd"):
            try:
                if link.readlink() == self.folder:
                    found.append(link.parent.name)
            except OSError:
                pass
        return found


@pytest.fixture(autouse=True)
def own_locks(request, monkeypatch, tmp_path_factory):
    """An untimed test neither waits for its turn at the processor nor keeps another waiting."""
    if request.node.get_closest_marker("untimed"):
        monkeypatch.setenv("KTUNE_LOCK_DIR", str(tmp_path_factory.mktemp("locks")))


@pytest.fixture
def ktune(tmp_path):
    return Ktune(tmp_path)


@pytest.fixture(scope="session")
def devices(tmp_path_factory):
    listing = json.loads(Ktune(tmp_path_factory.mktemp("devices"))("devices", "--json").stdout)
    return {d["name"]: {b["backend"]: b for b in d["backends"]} for d in listing["devices"]}


@pytest.fixture
def need(devices):
    """Gives a backend's limits. Skips where it is missing, which for cpu0's in CI is a failure."""

    def check(backend, device="cpu0"):
        if backend not in devices.get(device, {}):
            missing = pytest.fail if os.environ.get("CI") and device == "cpu0" else pytest.skip
            missing(f"{device} has no {backend} backend")
        return devices[device][backend]["limits"]

    return check


@pytest.fixture(params=["cpu", "opencl", "vulkan"])
def backend(request, need):
    need(request.param)
    return request.param


@pytest.fixture
def shared():
    """Public data that may lie beside the checkout."""
    folder = ROOT.parent / "shared"
    if not folder.exists():
        pytest.skip("the shared folder is absent")
    return folder


def from_conda(name):
    library = ROOT / "build/conda/lib" / name
    if not library.exists():
        is_due = os.environ.get("CI") and shutil.which("micromamba")
        (pytest.fail if is_due else pytest.skip)(f"{name} is not installed; micromamba gets it")
    return library


def warnings_in(text):
    """Those of a run's warnings that do not come of the machine's load."""
    return [line for line in text.splitlines() if "warning" in line and "other load" not in line]


def is_sanitized():
    return b"__asan_init" in (BUILD / "ktune").read_bytes()


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not os.environ.get("CI"):
        pytest.skip("this is slow; CI=true runs it")
    if item.get_closest_marker("plain_build") and is_sanitized():
        pytest.skip("this runs in the build without sanitizers")


# These mostly wait for workers and timings, and their tests take the same paths through the code.
SAMPLED = """cluster database devices energy evidence kernels mutants search selection survival
    thorough timing tolerance validation wrong_kernels as_written images init embed files
    report network onnx dialect formats launch""".split()


def pytest_collection_modifyitems(config, items):
    """So that CI fits its time, the sanitizers see an eighth of those files, which the seed picks."""
    slow = [
        item
        for name in SAMPLED
        for item in items
        if item.path.stem == f"test_{name}" and "on_the_processor" not in item.name
    ]
    left_out = [item for i, item in enumerate(slow) if (i + SEED) % 8] if is_sanitized() else []
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]
