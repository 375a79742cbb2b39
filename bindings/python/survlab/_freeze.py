"""Saves a function of this session, with what it uses, for the program's workers.

Its name is a digest that is the same in any session with the same code and values. A pickle is
not: it holds file names, line numbers, random ids of classes, and the order of sets.
"""

from __future__ import annotations

import contextlib
import dis
import functools
import hashlib
import io
import itertools
import os
import pickle
import pkgutil
import random
import re
import site
import sys
import sysconfig
import threading
import types
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle  # type: ignore[import-untyped]
import numpy as np

from ._errors import SurvlabError, warn

# A worker seeds its own. `from random import gauss` and scipy's distributions hold on to these.
GLOBAL_GENERATORS = ("random:_inst", "numpy.random.mtrand:_rand")
GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)
# Any name in a formula, and in other text a name that is called or follows `@`.
IN_FORMULA = re.compile(r"(?<![.\w])\w+")
IN_TEXT = re.compile(r"(?<=@)\w+|(?<![.\w])\w+(?=(?:\.\w+)*\()")
CACHED = type(functools.lru_cache(len))
CODE = (
    *("co_code", "co_consts", "co_names", "co_varnames", "co_freevars", "co_cellvars"),
    *("co_argcount", "co_posonlyargcount", "co_kwonlyargcount", "co_exceptiontable"),
)
# What Python adds to a class or a module, and no code depends on.
NOISE = {
    *(
        "__dict__",
        "__weakref__",
        "__doc__",
        "__module__",
        "__firstlineno__",
        "_abc_impl",
    ),
    *("__slotnames__", "__annotations__", "__builtins__", "__cached__", "__file__"),
    *("__loader__", "__spec__", "__warningregistry__"),
}


class Offered(NamedTuple):
    """A function that workers may be asking about."""

    function: Callable[..., Any]
    digest: str
    # The random generators that it holds, which a call at the prompt must leave as they were.
    generators: list[Any]
    # The thread that waits for its study.
    thread: int


# The functions of the studies under way, by the path of their file.
OFFERED: dict[Path, Offered] = {}
# The digest that a function had before our own call changed what it uses, by its digest since.
# A cache that the call filled makes no fit stale.
OWN_CHANGES: dict[str, str] = {}
CANNOT_BE_SENT = (TypeError, ValueError, RuntimeError, pickle.PicklingError)


def freeze(function: Callable[..., Any], folder: Path) -> str:
    """Saves `function` in `folder`, and gives its name there.

    That is its digest, and a count that tells it from any other function with that digest.
    """
    try:
        digest, generators = inspect_function(function)
        digest = OWN_CHANGES.get(digest, digest)
        paths = (folder / f"f_{digest}_{count}" for count in itertools.count(1))
        path = next(
            path
            for path in paths
            if path not in OFFERED or OFFERED[path].function is function
        )
        save(function, path)
    except CANNOT_BE_SENT as error:
        raise SurvlabError(
            f"`{getattr(function, '__name__', function)}` uses something that cannot be sent "
            f"to another process ({error}); make it inside the function"
        ) from error
    OFFERED[path] = Offered(function, digest, generators, threading.get_ident())
    if generators:
        warn(
            "the function draws from a generator made outside it, so its results depend on the "
            "threads; give it a parameter `seed`, and make the generator from that"
        )
    return path.name


def inspect_function(function: Callable[..., Any]) -> tuple[str, list[Any]]:
    """The function's digest, and the random generators that the function holds."""
    with local_files_sent_whole() as whole:
        digest = Digest(whole | {"__main__"}, {})
        digest.add(function)
    held = [value for _, value in digest.seen.values() if isinstance(value, GENERATORS)]
    return digest.hash.hexdigest()[:20], held


def remember_own_changes() -> None:
    for offered in list(OFFERED.values()):
        with contextlib.suppress(*CANNOT_BE_SENT):
            now, _ = inspect_function(offered.function)
            if now != offered.digest:
                OWN_CHANGES[now] = offered.digest


def save(function: Callable[..., Any], path: Path, is_whole: bool = False) -> None:
    """If it `is_whole`, each function goes with every global of its module that can be sent."""
    settings = {
        name: {
            key: value for key, value in members(module).items() if is_setting(value)
        }
        for name, module in local_modules().items()
        if name != "__main__"
    }
    output = io.BytesIO()
    pickle.dump((os.getcwd(), list(map(os.path.abspath, sys.path)), settings), output)
    with local_files_sent_whole():
        Pickler(output, all_globals() if is_whole else used_globals).dump(function)
    path.write_bytes(output.getbuffer())


def is_setting(value: Any) -> bool:
    """Whether a module's attribute is plain data, which the session may have changed."""
    if type(value) is dict:
        value = [*value.keys(), *value.values()]
    is_list = type(value) in (list, tuple, set)
    items = value if is_list else [value]
    return all(type(item) in (str, int, float, bool, type(None)) for item in items)


def local_modules() -> dict[str, types.ModuleType]:
    """The modules that come from the user's own files."""
    folders = (*sysconfig.get_paths().values(), site.getusersitepackages())
    installed = tuple(os.path.join(folder, "") for folder in folders)

    def is_local(name: str, module: Any) -> bool:
        about = vars(module) if type(module) is types.ModuleType else {}
        file = str(about.get("__file__"))
        is_installed = file.startswith(installed) or f"-packages{os.sep}" in file
        return file.endswith(".py") and not is_installed and module.__name__ == name

    modules = dict(sys.modules).items()
    return {name: module for name, module in modules if is_local(name, module)}


@contextlib.contextmanager
def local_files_sent_whole() -> Iterator[set[str]]:
    """Has the user's single files sent as they are now, and gives the names of all such modules.

    Packages are imported.
    """
    registered = cloudpickle.list_registry_pickle_by_value()
    added = [
        module
        for name, module in local_modules().items()
        if not module.__package__ and name not in registered
    ]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield cloudpickle.list_registry_pickle_by_value()
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)


def stand_in(value: Any) -> Any:
    """How to rebuild what cloudpickle would get wrong, or else None."""
    if isinstance(value, GENERATORS):
        for name in GLOBAL_GENERATORS:
            if value is pkgutil.resolve_name(name):
                return pkgutil.resolve_name, (name,)
    if isinstance(value, CACHED):
        whole = {"__main__", *cloudpickle.list_registry_pickle_by_value()}
        if value.__module__ in whole or "<locals>" in value.__wrapped__.__qualname__:
            return functools.lru_cache, (value.__wrapped__,)
    return None


GlobalsOf = Callable[[types.FunctionType], dict[str, Any]]


def all_globals() -> GlobalsOf:
    """Gives each global of a function's module that can be sent, and tries each only once."""
    can_be_sent: dict[int, bool] = {}

    def globals_of(function: types.FunctionType) -> dict[str, Any]:
        known = {
            name: value
            for name, value in function.__globals__.items()
            if not name.startswith("__")
        }
        for value in known.values():
            if id(value) not in can_be_sent:
                try:
                    Pickler(io.BytesIO(), used_globals).dump(value)
                    can_be_sent[id(value)] = True
                except Exception:  # noqa: BLE001
                    can_be_sent[id(value)] = False
        return {name: value for name, value in known.items() if can_be_sent[id(value)]}

    return globals_of


class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, output: io.BytesIO, globals_of: GlobalsOf) -> None:
        super().__init__(output)
        self.globals_of = globals_of

    def reducer_override(self, value: Any) -> Any:
        reduced = stand_in(value) or super().reducer_override(value)
        if type(value) is types.FunctionType and reduced is not NotImplemented:
            _, slots = reduced[2]
            slots["__globals__"].update(self.globals_of(value))
        return reduced


class Digest:
    """Walks a value as cloudpickle does. `local` names the modules that it sends whole."""

    def __init__(self, local: set[str], seen: dict[int, tuple[int, Any]]) -> None:
        self.local, self.seen = local, seen
        self.hash = hashlib.sha256()

    def add(self, value: Any) -> None:
        kind = type(value)
        if kind in (bytes, bytearray):
            self.hash.update(b"bytes %d " % len(value))
            self.hash.update(value)
        elif value is None or value is ... or kind in (str, int, float, complex, bool):
            self.hash.update(ascii(value).encode() + b",")
        elif id(value) in self.seen:
            self.hash.update(b"again %d," % self.seen[id(value)][0])
        elif reduced := stand_in(value):
            self.add(reduced[1])
        else:
            # Whether equal constants are one object is the compiler's choice.
            if kind not in (tuple, frozenset, types.CodeType):
                self.seen[id(value)] = len(self.seen), value
            self.hash.update(kind.__name__.encode() + b"(")
            for part in self.parts(value):
                self.add(part)
            self.hash.update(b")")

    def parts(self, value: Any) -> Any:
        kind = type(value)
        if kind in (list, tuple):
            return value
        if kind in (dict, types.MappingProxyType):
            return value.items()
        if kind in (set, frozenset):
            return sorted(map(self.apart, value))
        if kind is types.CodeType:
            return [getattr(value, name, None) for name in CODE]
        if isinstance(value, types.ModuleType):
            return [value.__name__, value.__name__ in self.local and members(value)]
        if kind is types.FunctionType and not self.is_imported(value):
            return function_parts(value)
        if isinstance(value, type) and not self.is_imported(value):
            return [value.__name__, kind, value.__bases__, members(value)]
        if kind is types.FunctionType or isinstance(value, type):
            return [value.__module__, value.__qualname__]
        if kind.__module__ == "typing":
            return [repr(value)]
        # A library's wrapper, such as numba's, may hold an id that is new in each process.
        wrapped = getattr(value, "__dict__", {}).get("__wrapped__")
        is_standard = kind.__module__.partition(".")[0] in sys.stdlib_module_names
        if wrapped and not is_standard and self.is_imported(kind):
            return [kind, wrapped]
        return self.state(value)

    def state(self, value: Any) -> Any:
        reducer = cloudpickle.Pickler.dispatch_table.get(type(value))
        reduced = reducer(value) if reducer else value.__reduce_ex__(4)
        if isinstance(reduced, str):
            return [reduced]
        return [list(it) if isinstance(it, Iterator) else it for it in reduced]

    def apart(self, value: Any) -> bytes:
        is_simple = type(value) in (str, int, float)
        digest = Digest(self.local, {} if is_simple else dict(self.seen))
        digest.add(value)
        return digest.hash.digest()

    def is_imported(self, value: Any) -> bool:
        module = value.__module__
        if module == "builtins" and isinstance(value, type):
            return True
        if module in self.local or module not in sys.modules:
            return False
        with contextlib.suppress(AttributeError):
            path = value.__qualname__.split(".")
            return functools.reduce(getattr, path, sys.modules[module]) is value
        return False


def members(owner: Any) -> dict[str, Any]:
    return {name: it for name, it in vars(owner).items() if name not in NOISE}


def function_parts(function: types.FunctionType) -> list[Any]:
    cells = []
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):
            cells.append(cell.cell_contents)
    defaults = function.__defaults__, function.__kwdefaults__
    return [function.__code__, defaults, cells, used_globals(function), vars(function)]


def used_globals(function: types.FunctionType) -> dict[str, Any]:
    """The globals that the function's code, formulas, queries or `globals()` look up.

    For `globals()["fit_" + kind]`, those are all that start with `fit_`.
    """
    known, steps = function.__globals__, list(instructions(function.__code__))
    names = [it.argval for it in steps if it.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
    values: list[Any] = [*map(known.get, names), *(function.__defaults__ or ())]
    values += [it.argval for it in steps if it.opname == "LOAD_CONST"]
    reads_text = not {"eval", "exec", "globals"}.isdisjoint(names)
    for value in values:
        items = value.values() if type(value) is dict else value
        is_short = type(value) in (list, tuple, dict) and len(value) <= 100
        for text in items if is_short else [value]:
            if isinstance(text, str) and text is not function.__doc__:
                is_code = reads_text or "~" in text
                names += (IN_FORMULA if is_code else IN_TEXT).findall(text)
                if reads_text and text.endswith("_") and text.strip("_"):
                    names += sorted(it for it in known if it.startswith(text))
    return {name: known[name] for name in names if name in known}


def instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from instructions(constant)
