"""Answers the questions of workers while the program runs.

A worker leaves a question beside its function's file, and waits for a file of the same name that
ends in `answer`. survlab_session.py is the worker's side.
"""

from __future__ import annotations

import contextlib
import io
import os
import pickle
import queue
import random
import threading
import time
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import numpy as np

from ._call import call_with_seed
from ._freeze import OFFERED, Offered, remember_own_changes, save

# The seconds between looks for a question: soon after the last, and seldom in a long study.
LEAST_WAIT, MOST_WAIT = 0.002, 0.1


class Answering:
    """The lines of the program's output. While it waits for one, it answers workers.

    Functions are called in the thread that iterates, as they are at the prompt.
    """

    def __init__(self, lines: Iterable[bytes]) -> None:
        self.lines: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        threading.Thread(target=self.read, args=[lines], daemon=True).start()

    def read(self, lines: Iterable[bytes]) -> None:
        # The pipe is closed under this thread if the caller leaves by an error.
        with contextlib.suppress(ValueError):
            for line in lines:
                self.lines.put(line)
        self.lines.put(None)

    def __iter__(self) -> Iterator[bytes]:
        last = time.monotonic()
        while True:
            if answer_workers():
                last = time.monotonic()
            wait = min(max((time.monotonic() - last) / 20, LEAST_WAIT), MOST_WAIT)
            with contextlib.suppress(queue.Empty):
                line = self.lines.get(timeout=wait)
                if line is None:
                    self.lines.put(None)
                    return
                yield line


def answer_workers() -> bool:
    """Answers all that this thread's functions are asked, and says whether anything was."""
    for path in list(OFFERED):
        if not path.exists():
            OFFERED.pop(path, None)
    questions = [
        (question, offered)
        for path, offered in list(OFFERED.items())
        if offered.thread == threading.get_ident()
        for question in path.parent.glob(f"{path.name}-*.question")
    ]
    for question, offered in questions:
        try:
            asked = question.read_bytes()
            question.unlink()
        except PermissionError:
            # On Windows a file is in use for a moment after it has been renamed.
            continue
        kind, *details = pickle.loads(asked)
        try:
            if kind == "call":
                answer = cloudpickle.dumps((None, call_quietly(offered, *details)))
            else:
                save(offered.function, Path(*details), is_whole=True)
                answer = pickle.dumps((None, None))
        except (Exception, SystemExit) as error:  # noqa: BLE001
            answer = pickle.dumps((f"{type(error).__name__}: {error}", None))
        unfinished = question.with_suffix(".unfinished")
        unfinished.write_bytes(answer)
        unfinished.rename(question.with_suffix(".answer"))
    return bool(questions)


def call_quietly(
    offered: Offered, data: Any, seed: int, arguments: dict[str, Any]
) -> Any:
    """Calls the function as a worker does, and shows nothing of it."""
    with contextlib.ExitStack() as undo:
        undo.callback(remember_own_changes)
        undo.callback(os.chdir, os.getcwd())
        for generator in offered.generators:
            if isinstance(generator, random.Random):
                undo.callback(generator.setstate, generator.getstate())
            elif isinstance(generator, np.random.RandomState):
                undo.callback(generator.set_state, generator.get_state(legacy=False))
            else:
                bits = generator.bit_generator
                undo.callback(setattr, bits, "state", bits.state)
        undo.enter_context(contextlib.redirect_stdout(io.StringIO()))
        undo.enter_context(contextlib.redirect_stderr(io.StringIO()))
        undo.enter_context(warnings.catch_warnings(record=True))
        return call_with_seed(offered.function, data, seed, arguments=arguments)
