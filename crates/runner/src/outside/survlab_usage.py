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


def is_below(path: str, *folders: str) -> bool:
    """On Windows, neither the case of letters nor the kind of slash matters."""
    starts = tuple(os.path.normcase(os.path.join(folder, "")) for folder in folders)
    return os.path.normcase(path).startswith(starts)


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
        self.opened: set[str] = set()
        # Whether each path was written afresh, and not only appended to.
        self.written: dict[str, bool] = {}
        self.reported: set[str] = set()
        # The standard library, whose compiled modules Windows keeps in DLLs; conda's time
        # zones; and our own scripts.
        self.ignored = (
            sysconfig.get_path("stdlib"),
            os.path.dirname(os.__file__),
            os.path.join(sys.base_exec_prefix, "DLLs"),
            os.path.join(sys.base_prefix, "share", "zoneinfo"),
            os.path.dirname(__file__),
        )
        # As loading left it. A library that a fit adds is unknown when versions are looked
        # up, so its packages count as local files.
        self.path = sys.path
        sys.addaudithook(self.hear)
        self.distrust_bytecode()

    def distrust_bytecode(self) -> None:
        """Python would run a helper's old bytecode if an edit kept its size and second."""
        loader: Any = importlib.machinery.SourceFileLoader
        cached = loader.get_code

        def get_code(it: Any, name: str) -> Any:
            is_installed = any(library in it.path for library in LIBRARIES)
            if is_installed or is_below(it.path, *self.ignored):
                return cached(it, name)
            return it.source_to_code(it.get_data(it.path), it.path)

        loader.get_code = get_code

    def end_loading(self) -> list[str]:
        """Gives the files that loading made."""
        self.path = list(sys.path)
        made = (path for path, is_new in self.written.items() if is_new)
        return [path for path in made if not is_below(path, *self.ignored)]

    def hear(self, event: str, details: tuple[Any, ...]) -> None:
        if event == "open":
            self.note(details[0], details[2])
        elif event == "import":
            self.note(details[1])
        elif event == "ctypes.dlopen":
            self.note(details[0])

    def note(self, path: Any, flags: int = os.O_RDONLY) -> None:
        with contextlib.suppress(TypeError, OSError, ValueError):
            path = os.fsdecode(path)
            path = path if os.path.isabs(path) else os.path.join(os.getcwd(), path)
            path = path.replace("/", os.sep)
            if flags & (os.O_WRONLY | os.O_CREAT):
                is_new = bool(flags & (os.O_TRUNC | os.O_EXCL))
                self.written[path] = is_new or self.written.get(path, False)
                return
            if f"{os.sep}__pycache__{os.sep}" in path:
                path = importlib.util.source_from_cache(path)
            self.opened.add(path)

    def take(self) -> tuple[list[str], list[str]]:
        """The local paths read since the last call, and the names of any new software followed by
        their versions. A path that has gone was temporary."""
        if self.reported and not self.opened:
            return [], []
        files, names = [], {INTERPRETER}
        libraries = [it for it in self.path if os.path.basename(it) in LIBRARIES]
        for path in sorted(self.opened):
            library = next((it for it in libraries if is_below(path, it)), "")
            top = path[len(library) + 1 :].partition(os.sep)[0]
            name = top.partition(".")[0]
            if top.endswith("-info") or not os.access(path, os.F_OK):
                continue
            if library and installed_version(library, name):
                names.add(name)
            elif path not in self.written and (
                library or not is_below(path, *self.ignored)
            ):
                files.append(path)
        new = sorted(names - self.reported)
        self.reported.update(new)
        versions = [version_of(name) for name in new]
        self.opened.clear()
        return files, [*new, *versions]
