"""Calls the program. Its module `bridge` describes the exchange."""

from __future__ import annotations

import contextlib
import importlib.metadata
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ._answer import Answering
from ._errors import SurvlabError, warn
from ._freeze import freeze
from ._packed import pack, unpack

__version__ = "0.3.0"

# No file under a folder of this name counts as a source of a stored fit.
SESSION = ".cache"
COHORT_KEYS = ("cohort", "file", "cohort.file")


class Table(NamedTuple):
    """Marks data that are to cross as a file, and not as a list of rows."""

    data: Any


def find_program() -> str:
    if named := os.environ.get("SURVLAB"):
        if found := shutil.which(named):
            return found
        raise SurvlabError(f"SURVLAB names `{named}`, which is not a program")
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        for file in importlib.metadata.files("survlab") or ():
            is_program = file.name in ("survlab", "survlab.exe")
            if is_program and (found := shutil.which(str(file.locate()))):
                return found
    if found := shutil.which("survlab"):
        return found
    raise SurvlabError(
        "the survlab program was not found; put it on the path, or name it in SURVLAB"
    )


def plain(value: Any, folder: Path, key: str = "") -> Any:
    """`value` for JSON. Tables, bytes and functions become files in `folder`."""
    if isinstance(value, Table):
        if value.data is None or isinstance(value.data, (str, os.PathLike)):
            return value.data and os.path.expanduser(value.data)
        return str(pack(value.data, folder / key))
    if isinstance(value, bytes):
        (folder / "bytes").write_bytes(value)
        return str(folder / "bytes")
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if callable(value):
        return {"$function": freeze(value, folder / SESSION)}
    is_frame = hasattr(value, "columns") and hasattr(value, "shape")
    if is_frame and key in COHORT_KEYS:
        # The study knows a cohort by a name alone, so that its text holds no patient.
        name = f"data frame {1 + len(list(folder.glob('data frame *')))}"
        return pack(value, folder / name).name
    if len(getattr(value, "shape", ())) == 2 and key in ("covariates", "variables"):
        raise SurvlabError(
            f"`{key}` takes formulas, and not a table of patients; "
            "to resample its rows, give it as `cohort`"
        )
    if hasattr(value, "iterrows"):
        rows = value.astype(object).where(value.notna(), None).to_dict("records")
        return plain(rows, folder)
    # A Series with names, such as a row of a frame, is a table.
    is_named = isinstance(value, pd.Series) and value.index.inferred_type == "string"
    if is_named or isinstance(value, Mapping):
        return {str(it): plain(item, folder, str(it)) for it, item in value.items()}
    if hasattr(value, "tolist"):
        return plain(value.tolist(), folder)
    if isinstance(value, float) and not math.isfinite(value):
        return {"inf": "Inf", "-inf": "-Inf"}.get(str(value), "NA")
    if value is None or isinstance(value, (str, int, float)):
        return value
    # A set has no order that another process would repeat.
    if isinstance(value, Iterable) and not isinstance(value, (set, frozenset)):
        inner = key if key in COHORT_KEYS else ""
        return [plain(item, folder, inner) for item in value]
    raise SurvlabError(f"an argument cannot hold a {type(value).__name__}")


def bridge(call: str, *, quiet: bool = False, **request: Any) -> dict[str, Any]:
    """Gives the reply, with its tables as data frames."""
    with tempfile.TemporaryDirectory(prefix="survlab") as name:
        folder = Path(name)
        (folder / SESSION).mkdir()
        live = sys.stderr.isatty() or "ipykernel" in sys.modules
        request.update(call=call, version=__version__, live=live, language="python")
        (folder / "request.json").write_text(json.dumps(plain(request, folder)))
        run_program(folder, quiet)
        reply: dict[str, Any] = json.loads((folder / "reply.json").read_bytes())
        if "parquet" in reply:
            reply["parquet"] = Path(reply["parquet"]).read_bytes()
        for plot, path in reply.get("pdfs", {}).items():
            reply["pdfs"][plot] = Path(path).read_bytes()
        reply["tables"] = {it: unpack(path) for it, path in reply["tables"].items()}
        return reply


def environment(folder: Path) -> dict[str, str]:
    """The program takes `python3` to mean SURVLAB_PYTHON. As a `command`, this interpreter's
    path would be part of the stored fits' keys."""
    path = [os.path.dirname(sys.executable), *os.get_exec_path()]
    return {
        **os.environ,
        "PATH": os.pathsep.join(path),
        "SURVLAB_PYTHON": sys.executable,
        "SURVLAB_PYTHON_PATH": "\n".join(map(os.path.abspath, sys.path)),
        "SURVLAB_SESSION": str(folder / SESSION),
    }


def run_program(folder: Path, quiet: bool) -> None:
    with (
        open(folder / "log", "w+", encoding="utf-8", errors="replace") as log,
        subprocess.Popen(
            [find_program(), "bridge", folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env=environment(folder),
            # On Unix and on Windows, these keep the terminal's Ctrl-C for this session.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ) as process,
    ):
        assert process.stdin and process.stdout
        events = Answering(process.stdout)
        try:
            heard = listen(events, quiet)
        except KeyboardInterrupt:
            # The program stores its fits before it ends.
            process.stdin.close()
            raise KeyboardInterrupt(*listen(events, True)["error"]) from None
        status = process.wait()
        log.seek(0)
        crash = f"survlab ended with status {status}\n{log.read()}"
    for text in heard["warning"]:
        warn(text)
    if status != 0:
        raise SurvlabError("".join(heard["error"]) or crash)


def listen(events: Iterable[bytes], quiet: bool) -> dict[str, list[str]]:
    """Shows what the program says until it ends, and gives its other events."""
    heard: dict[str, list[str]] = {"warning": [], "error": []}
    for line in events:
        [(kind, text)] = json.loads(line).items()
        if kind in heard:
            heard[kind].append(text)
        elif kind == "notice" or not quiet:
            print(text, end="", file=sys.stderr, flush=True)
    return heard
