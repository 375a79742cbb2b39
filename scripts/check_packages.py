"""Tests what scripts/build_packages.py built, as a user gets it: outside the checkout, and without Rust.

It checks the program and its licence notices in each package. Then it runs the packages' tests,
the R and Python examples of the manual, and the vignette. Needs pandoc, and R with the packages
that bindings/r/DESCRIPTION names.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from build_packages import DIST, PROGRAM
from notices import ROOT, RUST, THIRD_PARTY, linked_crates, output

OLDEST_GLIBC = (2, 17)
# One phrase from each notice that a crate's declared licence does not show.
INNER_NOTICES = {
    "mimalloc": "Microsoft Corporation, Daan Leijen",
    "LZ4": "Yann Collet",
    "Zstandard": "Meta Platforms",
    "DejaVu Sans": "Bitstream Vera",
}

# With only the installed help, in an empty folder, the vignette designs a trial, compares a
# function with two built-in methods, debugs a failing replication, and knits a table and two plots.
KNIT = """
library(survlab)
topics <- c("survlab", "survlab_designs", "cox", "replay")
stopifnot(lengths(lapply(topics, help, package = "survlab")) == 1)
own <- vignette("survlab")
stopifnot(file.copy(file.path(own$Dir, "doc", own$File), "study.Rmd"))
rmarkdown::render("study.Rmd", quiet = TRUE)
"""
# How often each pattern must occur in the knitted vignette.
KNITTED = {
    r"Calling rates in scenario \d+, replication \d+": 3,
    r"Error in .{0,200}subscript out of bounds": 1,
    r"computed 800 fits and reused 1600": 1,
    r'<img [^>]*src="data:image/svg\+xml': 2,
    r"data:image/png|f_[0-9a-f]{20}": 0,
}


def require(condition: object, failure: str) -> None:
    if not condition:
        sys.exit(f"error: {failure}")


def run(*command: str | Path, folder: Path, expect: str = "") -> str:
    """Gives all that a command prints. It must succeed, and print a match of `expect`."""
    print(*command, flush=True)
    folder.mkdir(exist_ok=True)
    done = subprocess.run(
        command,
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    require(done.returncode == 0, f"exit status {done.returncode}\n{done.stdout}")
    require(re.search(expect, done.stdout), f"expected `{expect}` in\n{done.stdout}")
    return done.stdout


def only(folder: Path, pattern: str) -> Path:
    found = list(folder.glob(pattern))
    require(len(found) == 1, f"{folder} has {len(found)} files like {pattern}, not one")
    return found[0]


def prepend(variable: str, folder: Path) -> None:
    folders = filter(None, (str(folder), os.environ.get(variable)))
    os.environ[variable] = os.pathsep.join(folders)


def hide_rust_and_survlab() -> None:
    hidden = ("cargo", "cargo.exe", PROGRAM)
    os.environ["PATH"] = os.pathsep.join(
        folder
        for folder in os.get_exec_path()
        if not any(os.path.isfile(os.path.join(folder, name)) for name in hidden)
    )
    for variable in ("SURVLAB", "PYTHONPATH"):
        os.environ.pop(variable, None)


def install(work: Path) -> Path:
    """Installs the three packages in `work`, and gives the folder of the wheel's program."""
    venv.create(work / "python", with_pip=True)
    scripts = work / "python" / ("Scripts" if os.name == "nt" else "bin")
    pip = (scripts / "python", "-m", "pip", "install", "--only-binary", ":all:")
    run(*pip, only(DIST, "survlab-*.whl"), "pytest", "mypy", folder=work)
    (work / "r").mkdir()
    prepend("R_LIBS", work / "r")
    run("R", "CMD", "INSTALL", "--library=r", only(DIST, "r-survlab-*"), folder=work)
    archive = only(DIST, "survlab-*.zip" if os.name == "nt" else "survlab-*.tar.gz")
    shutil.unpack_archive(archive, work / "archive")
    return scripts


def check_notices(folder: Path, crates: list[str]) -> None:
    for licence in ROOT.glob("LICENSE-*"):
        copy = only(folder, licence.name)
        require(copy.read_bytes() == licence.read_bytes(), f"{copy} is not ours")
    rust = only(folder, RUST).read_text("utf-8")
    require("Rust Standard Library" in rust, f"{folder} lacks Rust's notices")
    notices = only(folder, THIRD_PARTY).read_text("utf-8")
    for crate in crates:
        # A crate is named once in the list, and again above each of its notices.
        require(notices.count(f"\n{crate}: ") > 1, f"{folder} has no notice of {crate}")
    for name, phrase in INNER_NOTICES.items():
        require(phrase in notices, f"{folder} has no notice of {name}")


def check_system_libraries(program: Path) -> None:
    """The program must need nothing that the oldest supported system lacks."""
    if sys.platform == "linux":
        needs = run("readelf", "--version-info", program, folder=program.parent)
        versions = re.findall(r"GLIBC_(\d+)\.(\d+)", needs)
        newest = max((int(major), int(minor)) for major, minor in versions)
        require(newest <= OLDEST_GLIBC, f"it needs glibc {newest[0]}.{newest[1]}")
    if sys.platform == "win32":
        is_static = b"vcruntime140.dll" not in program.read_bytes().lower()
        require(is_static, "it needs the Visual C++ libraries")


def run_case1(*program: str | Path, folder: Path) -> bytes:
    study = ROOT / "configs/case1.toml"
    run(*program, "run", study, "--reps", "10", folder=folder, expect="published-ss")
    return (folder / "results/case1/replications.parquet").read_bytes()


def check_programs(work: Path, scripts: Path, old_glibcs: list[Path]) -> None:
    program = scripts / PROGRAM
    archived = only(work, f"archive/*/{PROGRAM}")
    for copy in (archived, only(work, f"r/survlab/bin/{PROGRAM}")):
        require(copy.read_bytes() == program.read_bytes(), f"{copy} is not the wheel's")
    check_system_libraries(program)
    expected = run_case1(archived, folder=work / "case1")
    for index, libraries in enumerate(old_glibcs):
        loader = (only(libraries, "ld-linux-*"), "--library-path", libraries)
        results = run_case1(*loader, program, folder=work / f"case1-{index}")
        require(results == expected, f"case1 gives other results with {libraries}")


def code_blocks(page: str, language: str) -> str:
    text = (ROOT / page).read_text("utf-8")
    blocks = re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)
    require(blocks, f"{page} has no example in {language}")
    return "".join(blocks)


def check_examples(
    work: Path, language: str, interpreter: str | Path, edit: tuple[str, str], plot: str
) -> None:
    """Runs the manual's examples. After `edit` to a helper, only its method is refitted."""
    folder = work / f"{language}-examples"
    folder.mkdir()

    def example(code: str, expect: str) -> None:
        (folder / "example").write_text(code, "utf-8")
        run(interpreter, "example", folder=folder, expect=expect)

    code = code_blocks("docs/packages.md", language)
    example(code, "computed 320 fits and reused 0")
    require(only(folder, plot).stat().st_size, f"{plot} is empty")
    example(code, "computed 0 fits and reused 320")
    example(code.replace(*edit), "computed 240 fits and reused 80")
    example(code_blocks("README.md", language), "results are in results.case1")


def check_vignette(work: Path) -> None:
    folder = work / "vignette"
    (work / "knit.R").write_text(KNIT)
    run("Rscript", work / "knit.R", folder=folder)
    page = (folder / "study.html").read_text("utf-8").replace("\n", " ")
    for pattern, expected in KNITTED.items():
        count = len(re.findall(pattern, page))
        require(count == expected, f"the vignette has `{pattern}` {count} times")
    rows = re.findall(r"<td[^>]*>weibull</td>", page)
    require(len(rows) >= 4, "the vignette lacks its table")
    files = sorted(os.listdir(folder))
    require(files == ["study.Rmd", "study.html"], f"the vignette left {files}")


def check_r_package(work: Path) -> None:
    # With an empty repository in place of CRAN, the check needs no network.
    (work / "none/src/contrib").mkdir(parents=True)
    (work / "none/src/contrib/PACKAGES").touch()
    profile = work / "profile"
    profile.write_text(f'options(repos = c(CRAN = "{(work / "none").as_uri()}"))\n')
    os.environ["R_PROFILE_USER"] = str(profile)
    run("R", "CMD", "build", ROOT / "bindings/r", folder=work)
    source = only(work, "survlab_*.tar.gz")
    run("R", "CMD", "check", "--no-manual", source, folder=work, expect="Status: OK")
    tests = only(work, "survlab.Rcheck/tests*/testthat.Rout").read_text("utf-8")
    require(
        "FAIL 0 | WARN 0 | SKIP 0" in tests, f"a test warned or was skipped\n{tests}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "old_glibcs",
        nargs="*",
        type=lambda folder: Path(folder).resolve(),
        metavar="GLIBC",
        help="a folder with the loader and libraries of an old glibc, on which to run case1",
    )
    old_glibcs = parser.parse_args().old_glibcs
    linked = linked_crates(output("rustc", "--print", "host-tuple"))
    crates = [f"{crate['name']} {crate['version']}" for crate in linked]
    hide_rust_and_survlab()
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        scripts = install(work)
        wheel_notices = "python/**/survlab-*.dist-info/licenses"
        for pattern in (wheel_notices, "r/survlab/bin", "archive/*"):
            check_notices(only(work, pattern), crates)
        check_programs(work, scripts, old_glibcs)

        # Each package must find its own program, which is not yet on the path.
        python = scripts / "python"
        check_examples(work, "python", python, ("rows.x2]", "2 * rows.x2]"), "pcd.svg")
        edit = ("treatment = 1", "treatment = 2")
        check_examples(work, "r", "Rscript", edit, "Rplots.pdf")
        check_vignette(work)

        prepend("PATH", scripts)
        shutil.copytree(ROOT / "bindings/python/tests", work / "tests")
        print(run(python, "-m", "pytest", "--quiet", "tests", folder=work))
        check_r_package(work)


if __name__ == "__main__":
    main()
