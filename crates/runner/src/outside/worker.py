"""Loads a user's Python file, and calls its function for each request from survlab.

message.rs has the format of requests and replies. This needs only the standard library.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import inspect
import io
import math
import os
import random
import socket
import struct
import sys
import traceback
import types
import warnings
from array import array
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

# `python -I` leaves a script's folder off the path.
sys.path.append(os.path.dirname(__file__))
from survlab_usage import Usage, version_of

# In a table, a factor's name is followed by its levels, each after this mark.
LEVEL_MARK = "\x1f"


class Field(NamedTuple):
    name: str
    texts: Sequence[str] = ()
    numbers: Sequence[float] = ()


def requests(source: BinaryIO) -> Iterator[tuple[int, list[Field]]]:
    while header := source.read(12):
        number, fields, text_bytes = struct.unpack("<3i", header)
        counts = struct.unpack(f"<{2 * fields}i", source.read(8 * fields))
        words = iter(source.read(text_bytes).decode().split("\0"))
        yield (
            number,
            [
                Field(
                    next(words),
                    [next(words) for _ in range(texts)],
                    array("d", source.read(8 * numbers)),
                )
                for texts, numbers in zip(counts[::2], counts[1::2])
            ],
        )


def encode(number: int, fields: list[Field]) -> bytes:
    words = (word for it in fields for word in (it.name, *it.texts))
    text = "".join(word.replace("\0", "") + "\0" for word in words).encode(
        errors="replace"
    )
    counts = [len(part) for it in fields for part in (it.texts, it.numbers)]
    numbers = [number for it in fields for number in it.numbers]
    layout = f"<{3 + len(counts)}i{len(text)}s{len(numbers)}d"
    return struct.pack(layout, number, len(fields), len(text), *counts, text, *numbers)


def as_columns(table: Field) -> dict[str, list[Any]]:
    rows = len(table.numbers) // max(1, len(table.texts))
    columns = {}
    for at, heading in enumerate(table.texts):
        name, *levels = heading.split(LEVEL_MARK)
        cells: list[Any] = list(table.numbers[at * rows : (at + 1) * rows])
        columns[name] = [levels[int(cell) - 1] for cell in cells] if levels else cells
    return columns


@functools.lru_cache
def column_index(names: tuple[str, ...]) -> Any:
    """Making it takes pandas longer than the rest of a small data frame."""
    return sys.modules["pandas"].Index(names)


def as_argument(it: Field) -> str | bool | float | list[float]:
    if not it.numbers:
        return it.texts[0]
    if len(it.numbers) > 1:
        return list(it.numbers)
    number = it.numbers[0]
    if it.texts:
        return number == 1
    return int(number) if number.is_integer() else number


def as_field(name: str, value: Any) -> Field:
    labels: Sequence[Any] = ()
    if getattr(value, "ndim", 1) > 1:
        value = value.squeeze()
    if hasattr(value, "hasnans") and value.hasnans:
        # pandas has missing values of its own, which are no floats.
        value = value.astype(object).where(value.notna(), None)
    if hasattr(value, "items"):
        labels, values = list(value.keys()), [item for _, item in value.items()]
    elif (
        isinstance(value, str)
        or not hasattr(value, "__iter__")
        or getattr(value, "ndim", 1) == 0
    ):
        values = [value]
    else:
        values = list(value)
    if values and all(isinstance(item, str) for item in values):
        return Field(name, values)
    numbers = [math.nan if item is None else float(item) for item in values]
    return Field(
        name, labels if all(isinstance(it, str) for it in labels) else (), numbers
    )


def as_fields(result: Any) -> list[Field]:
    if result is None:
        return []
    if not hasattr(result, "items"):
        raise TypeError(
            f"the function must return a dict, not a {type(result).__name__}"
        )
    return [
        as_field(str(name), value)
        for name, value in result.items()
        if value is not None
    ]


def several_as_fields(results: Any) -> list[Field]:
    """Each method's fields follow one with its label, any error, and their count."""
    if "method" in getattr(results, "columns", ()):
        groups = results.groupby("method", observed=True)
        results = {label: rows.drop(columns="method") for label, rows in groups}
    fields = []
    for label, result in results.items() if hasattr(results, "items") else ():
        try:
            if isinstance(result, Exception):
                raise result
            own = as_fields(result)
            fields += [Field(str(label), (), [len(own)]), *own]
        except Exception as error:  # noqa: BLE001
            fields.append(Field(str(label), [describe(error)], [0]))
    return fields


def use_seed(seed: int) -> None:
    random.seed(seed)
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed(seed)


class Method:
    """The user's function."""

    function: Callable[..., Any]
    pandas: types.ModuleType | None = None
    # The link to the Python session that the function comes from, if it does.
    session: Any = None

    def load(self) -> list[Field]:
        path, name = Path(os.environ["SURVLAB_FILE"]), os.environ["SURVLAB_FUNCTION"]
        # A session's path suits only the Python that the session runs on.
        if os.environ.get("SURVLAB_PYTHON") == sys.executable:
            sys.path[:] = (
                os.environ.get("SURVLAB_PYTHON_PATH", "").splitlines() or sys.path
            )
        # Imported now, numpy is seeded even for a function that imports it as it runs.
        with contextlib.suppress(ImportError):
            importlib.import_module("numpy.random")
            self.pandas = importlib.import_module("pandas")
        use_seed(0)
        os.chdir(path.parent)
        sys.path.insert(0, str(path.parent))
        module = types.ModuleType(path.stem)
        module.__file__ = str(path)
        sys.modules.setdefault(path.stem, module)
        code = compile(path.read_bytes(), path.name, "exec", dont_inherit=True)
        exec(code, vars(module))  # noqa: S102
        if not callable(getattr(module, name, None)):
            known = [
                f"`{it}`" for it, _ in inspect.getmembers(module, inspect.isfunction)
            ]
            listing = ", ".join(known) or "none"
            raise TypeError(f"the file has no such function; it defines {listing}")
        self.function = getattr(module, name)
        self.session = getattr(module, "SURVLAB_SESSION", None)
        return [Field("parameters", list(inspect.signature(self.function).parameters))]

    def table(self, field: Field) -> Any:
        if not self.pandas:
            return as_columns(field)
        shape = len(field.texts), len(field.numbers) // max(1, len(field.texts))
        columns = sys.modules["numpy"].array(field.numbers).reshape(shape)
        headings = [heading.split(LEVEL_MARK) for heading in field.texts]
        names = column_index(tuple(words[0] for words in headings)).copy(deep=True)
        table = self.pandas.DataFrame(columns.T, columns=names, copy=False)
        for name, *levels in headings:
            if levels:
                codes = table[name].astype(int) - 1
                table[name] = self.pandas.Categorical.from_codes(codes, levels)
        return table

    def serve(self, request: list[Field]) -> list[Field]:
        head, *given = request
        if head.name == "versions":
            return [Field("versions", [version_of(name) for name in head.texts])]
        if head.name == "digests":
            # The name of a Python session's function covers the variables that it reads.
            return []
        if head.name == "supply":
            self.function = self.session.supply()
            return []
        named = {
            it.name: self.table(it) if it.name in head.texts else as_argument(it)
            for it in given
        }
        first = [named.pop("")] if "" in named else []
        convert = several_as_fields if head.name == "several" else as_fields
        seed, is_for_the_prompt = map(int, head.numbers)
        if is_for_the_prompt:
            return convert(self.session.call(first[0] if first else None, seed, named))
        use_seed(seed)
        return convert(self.function(*first, **named))


class Answerer:
    """Does work, and says how it went and what it used."""

    def __init__(self) -> None:
        self.process = os.getpid()
        self.usage = Usage()
        self.warnings: dict[str, None] = {}
        # The user's filters decide which warnings come here.
        warnings.showwarning = self.keep

    def keep(self, message: Warning | str, *_: Any, **__: Any) -> None:
        self.warnings[str(message)] = None

    def answer(self, work: Callable[..., list[Field]], *arguments: Any) -> list[Field]:
        status, fields = Field("ok"), []
        # This makes Python forget which warnings it has shown.
        with warnings.catch_warnings():
            self.warnings.clear()
        try:
            fields = work(*arguments)
        except BaseException as error:
            # A forked child ends as it would in a script, and must not answer too.
            if os.getpid() != self.process or isinstance(error, KeyboardInterrupt):
                raise
            kind = "missing" if isinstance(error, ModuleNotFoundError) else "error"
            status = Field(kind, [describe(error)])
        if os.getpid() != self.process:
            sys.exit()
        texts = [list(self.warnings), *self.usage.take(), []]
        return [status, *(Field("", it) for it in texts), *fields]


def describe(error: BaseException) -> str:
    """The error, with the last line of the user's file that it passed."""
    name = Path(os.environ["SURVLAB_FILE"]).name
    steps = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in steps if frame.f_code.co_filename == name]
    return f"{type(error).__name__}: {error}" + (
        f" (line {lines[-1]})" if lines else ""
    )


def connect() -> socket.socket:
    """Connects to survlab, and proves by the secret that this is its worker."""
    port, secret = os.environ.pop("SURVLAB_LINK").split()
    link = socket.socket()
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    link.connect(("127.0.0.1", int(port)))
    link.sendall(secret.encode())
    return link


def main() -> None:
    link = connect()
    # On Windows, printing to a file would otherwise fail for a Greek letter.
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    method, answerer = Method(), Answerer()

    def load() -> list[Field]:
        return [
            *method.load(),
            Field("made", answerer.usage.end_loading()),
            Field("session", [method.session.name] if method.session else []),
        ]

    with link, link.makefile("rb") as source:
        link.sendall(encode(0, answerer.answer(load)))
        for number, request in requests(source):
            link.sendall(encode(number, answerer.answer(method.serve, request)))


if __name__ == "__main__":
    main()
