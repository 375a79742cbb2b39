"""Defines a function of the Python session that called survlab, as it was at that call.

The function's name is a digest of its code and of all that it is seen to use. The package's
_answer.py replies to the questions that are asked here.
"""

import contextlib
import importlib
import os
import pickle
import sys
import time
from pathlib import Path
from typing import Any


class Session:
    """The link to the session. worker.py uses `name`, `call` and `supply`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.path = Path(os.environ.get("SURVLAB_SESSION", ""), name)
        # The function with all of the session that can be copied, once it has needed that.
        self.whole = self.path.with_suffix(".whole")

    def load(self) -> Any:
        if not self.path.exists():
            raise LookupError(
                "it belongs to a Python session; call run_study there again"
            )
        is_whole = self.whole.exists()
        with open(self.whole if is_whole else self.path, "rb") as source:
            folder, sys.path[:], settings = pickle.load(source)
            os.chdir(folder)
            function = pickle.load(source)
        for module, values in settings.items():
            if is_whole or module in sys.modules:
                with contextlib.suppress(ImportError):
                    vars(importlib.import_module(module)).update(values)
        return function

    def call(self, data: Any, seed: int, arguments: dict[str, Any]) -> Any:
        """What the function returns at the prompt."""
        return self.ask("call", data, seed, arguments)

    def supply(self) -> Any:
        """The function again, with all of the session that can be copied."""
        self.ask("supply", str(self.whole))
        return self.load()

    def ask(self, *question: Any) -> Any:
        stem = self.path.with_name(f"{self.name}-{os.getpid()}")
        stem.write_bytes(pickle.dumps(question))
        stem.rename(stem.with_suffix(".question"))
        answer = stem.with_suffix(".answer")
        while True:
            # On Windows a file is in use for a moment after it has been renamed.
            with contextlib.suppress(FileNotFoundError, PermissionError):
                answered = answer.read_bytes()
                answer.unlink()
                break
            time.sleep(0.002)
        error, result = pickle.loads(answered)
        if error:
            raise RuntimeError(error)
        return result


if name := os.environ.get("SURVLAB_FUNCTION"):
    SURVLAB_SESSION = Session(name)
    globals()[name] = SURVLAB_SESSION.load()
