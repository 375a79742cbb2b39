"""Collects the licence notices of everything that is linked into the program.

Usage: notices.py TARGET FOLDER

A crate's notices are copied from its own source. That also finds the notices that its declared
licence does not show: NOTICE files, and the licences of the C code, fonts and data inside it.
"""

import importlib.metadata
import json
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
THIRD_PARTY = "LICENSE-THIRD-PARTY"
RUST = "LICENSE-RUST.html"

NOTICE_NAME = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)
# Nothing in a folder with one of these names is compiled into the program.
NOT_LINKED = {"contrib", "examples", "programs", "tests"}
# Zstandard offers the BSD licence or the GPL, and we take the BSD licence.
NOT_CHOSEN = {("zstd-sys", "zstd/COPYING")}
# The first crate is published without the licence file of the repository that holds both.
SAME_LICENCE = {"alloc-stdlib": "alloc-no-stdlib"}
# Zig links in LLVM's unwinder and its own runtime, part of which comes from musl.
ZIG_NOTICES = ("LICENSE", "lib/libunwind/LICENSE.TXT", "lib/libc/musl/COPYRIGHT")


def output(*command: str) -> str:
    return subprocess.check_output(command, cwd=ROOT, encoding="utf-8").strip()


def linked_crates(target: str) -> list[dict[str, Any]]:
    """Cargo's metadata of other people's crates in the program for `target`."""
    tree = output(
        *("cargo", "tree", "--locked", "--package", "survlab", "--target", target),
        *("--edges", "normal,no-proc-macro", "--prefix", "none"),
    )
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    metadata = output("cargo", "metadata", "--locked", "--format-version", "1")
    return [
        crate
        for crate in json.loads(metadata)["packages"]
        if crate["source"] and (crate["name"], f"v{crate['version']}") in linked
    ]


def notice_files(crate: dict[str, Any]) -> dict[str, Path]:
    """The licence files and notices in a crate's source, by their paths within it."""
    folder = Path(crate["manifest_path"]).parent
    paths = (path.relative_to(folder) for path in sorted(folder.rglob("*")))
    return {
        path.as_posix(): folder / path
        for path in paths
        if (folder / path).is_file()
        and any(map(NOTICE_NAME.match, path.parts))
        and NOT_LINKED.isdisjoint(path.parts)
        and (crate["name"], path.as_posix()) not in NOT_CHOSEN
    }


def standard_texts(expression: str, rust_docs: Path) -> dict[str, Path]:
    """The standard texts that Rust's documentation has of the licences in `expression`."""
    names = re.findall(r"[\w.-]+", expression)
    paths = (rust_docs / "licenses" / f"{name}.txt" for name in names)
    return {f"standard text of {path.stem}": path for path in paths if path.exists()}


def components(target: str, rust_docs: Path) -> Iterator[tuple[str, dict[str, Path]]]:
    """Each part of the program that others wrote: a line about it, and its notices."""
    crates = linked_crates(target)
    by_name = {crate["name"]: crate for crate in crates}
    for crate in crates:
        files = notice_files(by_name.get(SAME_LICENCE.get(crate["name"]), crate))
        if all("/" in name for name in files):
            files |= standard_texts(crate["license"] or "", rust_docs)
        if not files:
            sys.exit(f"the crate {crate['name']} has no licence file; see SAME_LICENCE")
        facts = (crate["license"], crate["repository"], *crate["authors"])
        title = f"{crate['name']} {crate['version']}"
        yield f"{title}: {', '.join(filter(None, facts))}", files
    licences = "MIT Apache-2.0 LLVM-exception Unicode-3.0 BSD-2-Clause"
    yield f"Rust's standard library: see {RUST}", standard_texts(licences, rust_docs)
    if "linux" in target:
        zig = importlib.metadata.distribution("ziglang")
        folder = Path(str(zig.locate_file("ziglang")))
        files = {name: folder / name for name in ZIG_NOTICES}
        yield f"Zig {zig.version}: MIT, https://ziglang.org", files


def write_notices(target: str, folder: Path) -> None:
    """Writes the files `THIRD_PARTY` and `RUST`. A text that crates share is given once."""
    rust_docs = Path(output("rustc", "--print", "sysroot")) / "share/doc/rust"
    parts = [f"The survlab program for {target} contains this work of others.\n"]
    holders = defaultdict(list)
    for line, files in components(target, rust_docs):
        parts.append(line)
        for name, path in files.items():
            text = path.read_text("utf-8").strip("\n")
            holders[text].append(f"{line.partition(':')[0]}: {name}")
    for text, names in holders.items():
        parts += ["", "=" * 80, *names, "-" * 80, text]
    (folder / THIRD_PARTY).write_text("\n".join(parts) + "\n", "utf-8")
    shutil.copyfile(rust_docs / "COPYRIGHT-library.html", folder / RUST)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    write_notices(sys.argv[1], Path(sys.argv[2]))
