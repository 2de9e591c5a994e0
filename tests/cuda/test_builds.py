"""What only a build shows: memory errors, register spills, and the installed module."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cuda import emulated

ROOT = Path(__file__).parents[2]
SOURCES = sorted((ROOT / "csrc" / "cuda").glob("*.cu"))


def output_of(*command, **options):
    run = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, **options)
    return run.stdout + run.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="preloads the sanitizer's library")
def test_the_kernels_are_clean_under_address_sanitizer(build_folder):
    module = emulated.build(build_folder, "sanitized")
    libraries = [
        output_of("c++", f"-print-file-name={name}.so").strip() for name in ("libasan", "libstdc++")
    ]
    environment = os.environ | {
        "LD_PRELOAD": " ".join(libraries),
        "ASAN_OPTIONS": "detect_leaks=0:detect_stack_use_after_return=0",
    }
    output = output_of(sys.executable, "-m", "tests.cuda.exercise", module, env=environment)
    assert output == "every result agrees with the CPU engine\n"


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
@pytest.mark.parametrize("architecture", ["sm_75", "sm_80", "sm_90"])
@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.name)
def test_no_kernel_spills_registers(source, architecture, tmp_path):
    options = ["-std=c++17", "-Icsrc", f"-arch={architecture}", "-cubin", "--resource-usage"]
    report = output_of("nvcc", *options, source, "-o", tmp_path / "kernels.cubin")
    assert set(re.findall(r"(\d+) bytes spill", report)) == {"0"}, report


@pytest.mark.skipif(not shutil.which("ldd"), reason="needs ldd")
def test_the_installed_module_links_no_cuda_library_and_no_torch():
    libraries = output_of("ldd", pytest.importorskip("pyccreact._cuda").__file__)
    assert "libc.so" in libraries
    assert not re.search(r"^\s*lib(cu|torch|gomp)", libraries, re.MULTILINE)


def test_without_a_visible_gpu_the_installed_module_names_the_cause():
    pytest.importorskip("pyccreact._cuda")
    program = "from pyccreact import _cuda; _cuda.require_device(0)"
    output = output_of(sys.executable, "-c", program, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""})
    assert re.search("DeviceError: (no NVIDIA driver|the NVIDIA driver|there is no GPU)", output)
