"""Sees which files and packages a worker's Python uses."""

from __future__ import annotations

import contextlib
import functools
import importlib.machinery
import importlib.metadata
import importlib.util
import os
import platform
import sys
import sysconfig
import zlib
from typing import Any

INTERPRETER = "Python"
LIBRARIES = ("site-packages", "dist-packages")


@functools.cache
def distributions(library: str) -> dict[str, list[importlib.metadata.Distribution]]:
    """What is installed in `library`, by the top-level modules that it has."""
    found: dict[str, list[importlib.metadata.Distribution]] = {}
    for it in importlib.metadata.distributions(path=[library]):
        listing = it.read_text("RECORD") or it.read_text("top_level.txt") or ""
        tops = {line.partition("/")[0] for line in listing.splitlines()}
        for name in {top.partition(".")[0] for top in tops}:
            found.setdefault(name, []).append(it)
    return found


def release(it: importlib.metadata.Distribution) -> str:
    """A package that is built from local sources may change and keep its version."""
    if it.read_text("direct_url.json") is None:
        return it.version
    lines = (it.read_text("RECORD") or "").splitlines()
    code = "".join(line for line in lines if ".dist-info/" not in line)
    return f"{it.version} (build {zlib.crc32(code.encode()):08x})"


@functools.cache
def installed_version(library: str, name: str) -> str:
    return ", ".join(sorted(map(release, distributions(library).get(name, []))))


def version_of(name: str) -> str:
    """The version that `import name` would get, without importing it."""
    if name == INTERPRETER:
        return platform.python_version()
    for folder in sys.path:
        if os.path.basename(folder) in LIBRARIES:
            if version := installed_version(folder, name):
                return version
            continue
        spec = importlib.machinery.PathFinder.find_spec(name, [folder])
        if spec and spec.origin:
            return f"the file {spec.origin}"
    return "absent"


class Usage:
    """Hears of every file that is opened, which includes every module that is imported."""

    def __init__(self) -> None:
        self.opened: dict[str, None] = {}
        self.written: set[str] = set()
        self.reported: set[str] = set()
        standard = {sysconfig.get_path("stdlib"), os.path.dirname(os.__file__)}
        self.ignored = tuple(it + "/" for it in [*standard, os.path.dirname(__file__)])
        sys.addaudithook(self.hear)

    def hear(self, event: str, details: tuple[Any, ...]) -> None:
        if event == "open":
            self.note(details[0], bool(details[2] & (os.O_WRONLY | os.O_CREAT)))
        elif event == "import":
            self.note(details[1], False)
        elif event == "ctypes.dlopen":
            self.note(details[0], False)

    def note(self, path: Any, is_written: bool) -> None:
        with contextlib.suppress(TypeError, OSError, ValueError):
            path = os.fsdecode(path)
            path = path if os.path.isabs(path) else os.path.join(os.getcwd(), path)
            if is_written:
                self.written.add(path)
            elif "/__pycache__/" in path:
                self.opened[importlib.util.source_from_cache(path)] = None
            else:
                self.opened[path] = None

    def take(self) -> tuple[list[str], list[str], list[str]]:
        """The local files read since the last call, and any new software with its versions."""
        files, names = [], {INTERPRETER}
        libraries = [it for it in sys.path if os.path.basename(it) in LIBRARIES]
        for path in list(self.opened):
            library = next((it for it in libraries if path.startswith(it + "/")), "")
            top = path[len(library) + 1 :].partition("/")[0]
            name = top.partition(".")[0]
            if top.endswith("-info"):
                continue
            if library and installed_version(library, name):
                names.add(name)
            elif path not in self.written and (
                library or not path.startswith(self.ignored)
            ):
                files.append(path)
        new = sorted(names - self.reported)
        self.reported.update(new)
        versions = [version_of(name) for name in new]
        self.opened.clear()
        return files, new, versions
