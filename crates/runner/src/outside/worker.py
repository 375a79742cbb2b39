"""Loads a user's Python file, and calls its function for each request from survlab.

message.rs has the format of requests and replies. This needs only the standard library.
"""

from __future__ import annotations

import contextlib
import importlib
import inspect
import math
import os
import random
import struct
import sys
import traceback
import types
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple


class Field(NamedTuple):
    name: str
    texts: Sequence[str] = ()
    numbers: Sequence[float] = ()


def requests(source: BinaryIO) -> Iterator[list[Field]]:
    def read(count: int, kind: str) -> tuple[Any, ...]:
        layout = struct.Struct(f"<{count}{kind}")
        return layout.unpack(source.read(layout.size))

    while header := source.read(8):
        fields, text_bytes = struct.unpack("<2i", header)
        counts = read(2 * fields, "i")
        words = iter(source.read(text_bytes).decode().split("\0"))
        yield [
            Field(next(words), [next(words) for _ in range(texts)], read(numbers, "d"))
            for texts, numbers in zip(counts[::2], counts[1::2])
        ]


def encode(fields: list[Field]) -> bytes:
    words = (word for it in fields for word in (it.name, *it.texts))
    text = "".join(word.replace("\0", "") + "\0" for word in words).encode(
        errors="replace"
    )
    counts = [len(part) for it in fields for part in (it.texts, it.numbers)]
    numbers = [number for it in fields for number in it.numbers]
    layout = f"<{2 + len(counts)}i{len(text)}s{len(numbers)}d"
    return struct.pack(layout, len(fields), len(text), *counts, text, *numbers)


def as_columns(table: Field) -> dict[str, list[float]]:
    rows = len(table.numbers) // max(1, len(table.texts))
    return {
        name: list(table.numbers[at * rows : (at + 1) * rows])
        for at, name in enumerate(table.texts)
    }


def as_argument(it: Field) -> str | bool | float:
    if not it.numbers:
        return it.texts[0]
    number = it.numbers[0]
    if it.texts:
        return number == 1
    return int(number) if number.is_integer() else number


def as_field(name: str, value: Any) -> Field:
    labels: Sequence[Any] = ()
    if getattr(value, "ndim", 1) > 1:
        value = value.squeeze()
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


def use_seed(seed: int) -> None:
    random.seed(seed)
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed(seed)


class Method:
    """The user's function."""

    function: Callable[..., Any]
    pandas: types.ModuleType | None = None

    def load(self) -> list[Field]:
        path, name = Path(os.environ["SURVLAB_FILE"]), os.environ["SURVLAB_FUNCTION"]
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
        return [Field("parameters", list(inspect.signature(self.function).parameters))]

    def table(self, field: Field) -> Any:
        columns = as_columns(field)
        return self.pandas.DataFrame(columns) if self.pandas else columns

    def call(self, request: list[Field]) -> list[Field]:
        data, seed, *named = request
        arguments = {
            it.name: self.table(it) if it.name == "newdata" else as_argument(it)
            for it in named
        }
        use_seed(int(seed.numbers[0]))
        return as_fields(self.function(self.table(data), **arguments))


def answer(work: Callable[..., list[Field]], *arguments: Any) -> bytes:
    """The fields that `work` gives, with how it went."""
    status, fields = Field("ok"), []
    with warnings.catch_warnings(record=True) as caught:
        try:
            fields = work(*arguments)
        except BaseException as error:  # noqa: BLE001
            kind = "missing" if isinstance(error, ModuleNotFoundError) else "error"
            status = Field(kind, [describe(error)])
    texts = dict.fromkeys(str(warning.message) for warning in caught)
    return encode([status, Field("warnings", list(texts)), *fields])


def describe(error: BaseException) -> str:
    """The error, with the last line of the user's file that it passed."""
    name = Path(os.environ["SURVLAB_FILE"]).name
    lines = [
        it.lineno
        for it in traceback.extract_tb(error.__traceback__)
        if it.filename == name
    ]
    return f"{type(error).__name__}: {error}" + (
        f" (line {lines[-1]})" if lines else ""
    )


def main() -> None:
    method = Method()
    with open(3, "rb") as source, open(4, "wb") as sink:
        sink.write(answer(method.load))
        sink.flush()
        for request in requests(source):
            sink.write(answer(method.call, request))
            sink.flush()


if __name__ == "__main__":
    main()
