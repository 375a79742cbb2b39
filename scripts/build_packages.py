"""Builds into dist/ a wheel, an archive and an R package for this platform.

All three hold the same program, with its licence notices. Needs Rust, maturin, pandoc, R with the
packages that bindings/r/DESCRIPTION names, and on Linux the Python package ziglang.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from notices import ROOT, RUST, THIRD_PARTY, output, write_notices

DIST = ROOT / "dist"
PROGRAM = "survlab.exe" if os.name == "nt" else "survlab"


def build_wheel(target: str, work: Path) -> Path:
    package = ROOT / "bindings/python"
    command = [sys.executable, "-m", "maturin", "build", "--release", "--locked"]
    command += ["--target", target, "--out", str(work)]
    environment = dict(os.environ)
    if "linux" in target:
        # Zig links against glibc 2.17, whatever this system has.
        command += ["--zig", "--compatibility", "manylinux2014"]
        environment["CARGO_ZIGBUILD_PYTHON_PATH"] = sys.executable
    if "msvc" in target:
        # With a static C runtime, users need not install the Visual C++ libraries.
        environment["RUSTFLAGS"] = "-C target-feature=+crt-static"
    try:
        # maturin takes licence files only from the package's folder.
        write_notices(target, package)
        subprocess.run(command, cwd=package, env=environment, check=True)
    finally:
        for name in (THIRD_PARTY, RUST):
            (package / name).unlink(missing_ok=True)
    [wheel] = work.glob("*.whl")
    return Path(shutil.copy(wheel, DIST))


def unpack_program(wheel: Path, folder: Path) -> None:
    """Copies the program and its licence files out of the wheel."""
    folder.mkdir()
    with zipfile.ZipFile(wheel) as contents:
        for name in map(Path, contents.namelist()):
            if name.parent.name in ("scripts", "licenses"):
                (folder / name.name).write_bytes(contents.read(name.as_posix()))
    (folder / PROGRAM).chmod(0o755)


def build_r_package(program_folder: Path, work: Path) -> None:
    shutil.copytree(ROOT / "bindings/r", work / "survlab")
    shutil.copytree(program_folder, work / "survlab/inst/bin")
    # Building runs the vignette, on the package's own program.
    subprocess.run(["R", "CMD", "build", "survlab"], cwd=work, check=True)
    [package] = work.glob("survlab_*.tar.gz")
    shutil.copy(package, DIST / f"r-{program_folder.name}.tar.gz")


def build_archive(program_folder: Path) -> None:
    shutil.copy(ROOT / "README.md", program_folder)
    name, kind = program_folder.name, "zip" if os.name == "nt" else "gztar"
    shutil.make_archive(str(DIST / name), kind, program_folder.parent, name)


def main() -> None:
    target = output("rustc", "--print", "host-tuple")
    DIST.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        wheel = build_wheel(target, work)
        version = wheel.name.split("-")[1]
        program_folder = work / f"survlab-{version}-{target}"
        unpack_program(wheel, program_folder)
        build_r_package(program_folder, work)
        build_archive(program_folder)


if __name__ == "__main__":
    main()
