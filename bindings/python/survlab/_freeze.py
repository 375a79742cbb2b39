"""Saves a function of this session, with what it uses, for the program's workers.

Its name is a digest that is the same in any session with the same code and values. A pickle is
not: it holds file names, line numbers, random ids of classes, and the order of sets.
"""

from __future__ import annotations

import contextlib
import dis
import functools
import hashlib
import os
import pickle
import pkgutil
import random
import re
import site
import sys
import sysconfig
import types
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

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


def freeze(function: Callable[..., Any], folder: Path) -> str:
    local = local_modules()
    registered = cloudpickle.list_registry_pickle_by_value()
    added = [sys.modules[name] for name in local - registered]
    try:
        for module in added:
            cloudpickle.register_pickle_by_value(module)
        digest = Digest(local | registered | {"__main__"}, {})
        digest.add(function)
        name = "f_" + digest.hash.hexdigest()[:20]
        with open(folder / name, "wb") as output:
            pickle.dump((os.getcwd(), [os.path.abspath(it) for it in sys.path]), output)
            Pickler(output).dump(function)
    except (TypeError, ValueError, RuntimeError, pickle.PicklingError) as error:
        raise SurvlabError(
            f"`{getattr(function, '__name__', function)}` uses something that cannot be sent "
            f"to another process ({error}); make it inside the function"
        ) from error
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)
    if any(isinstance(value, GENERATORS) for _, value in digest.seen.values()):
        warn(
            "the function draws from a generator made outside it, so its results depend on the "
            "threads; give it a parameter `seed`, and make the generator from that"
        )
    return name


def local_modules() -> set[str]:
    """The user's own single files, which are sent as they are now. Packages are imported."""
    installed = (*sysconfig.get_paths().values(), site.getusersitepackages())

    def is_local(module: Any) -> bool:
        about = vars(module) if type(module) is types.ModuleType else {}
        file = str(about.get("__file__"))
        is_installed = file.startswith(installed) or "-packages/" in file
        return (
            file.endswith(".py") and not about.get("__package__") and not is_installed
        )

    modules = dict(sys.modules).items()
    return {name for name, it in modules if is_local(it) and it.__name__ == name}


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


class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        reduced = stand_in(value) or super().reducer_override(value)
        if type(value) is types.FunctionType and reduced is not NotImplemented:
            _, slots = reduced[2]
            slots["__globals__"].update(used_globals(value))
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
    """Those in its code, and those that a formula, a query or `globals()` would look up.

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
