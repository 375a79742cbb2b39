"""Simulation studies."""

from __future__ import annotations

import functools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ._bridge import bridge
from ._result import Result

Config = str | os.PathLike[str] | Mapping[str, Any]


class Study(Result):
    """A finished study.

    `summary` has every performance measure, and `replications` every estimate. `computed` and
    `reused` count the fits, and `out` is the results folder.
    """

    def __init__(self, reply: dict[str, Any]) -> None:
        super().__init__(reply)
        self.summary: pd.DataFrame = reply["tables"]["summary"]
        self.computed: int = reply["computed"]
        self.reused: int = reply["reused"]
        self.out = Path(reply["out"])
        # A later run may replace the file.
        self._parquet: bytes = reply["parquet"]

    @functools.cached_property
    def replications(self) -> pd.DataFrame:
        table: pd.DataFrame = bridge("unpack", file=self._parquet)["tables"]["table"]
        return table


def run_study(
    config: Config,
    methods: Mapping[str, Any] | Sequence[Any] | None = None,
    reps: int | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    quiet: bool = False,
    **options: Any,
) -> Study:
    """Runs a study, or goes on with it.

    `config` is the path of a study file, the name of a shipped study, or a dict with the file's
    structure. `methods` adds methods by label: each is a function, a built-in method's name, or
    a dict of options, with any function under "function". In a list, bare names choose which of
    the study's methods run. `options` are `seed`, `resamples`, `threads` and `retry_failed`.
    """
    if isinstance(methods, (list, tuple)):
        methods = [
            {it.__name__: it} if hasattr(it, "__name__") else it for it in methods
        ]
    options.update(reps=reps, out=out and os.path.expanduser(out))
    return Study(on_study("run_study", config, methods, options, quiet))


def draw_sample(
    config: Config,
    scenario: int | str | Mapping[str, Any] = 1,
    rep: int = 1,
    **options: Any,
) -> pd.DataFrame:
    """The sample that every method gets in one replication.

    `scenario` is a number, an id, or levels such as {"n": 500}. Both count from 1, as the results
    do. `options` may hold a `seed`.
    """
    options.update(scenario=scenario, rep=rep)
    reply = on_study("draw_sample", config, None, options, False)
    sample: pd.DataFrame = reply["tables"]["sample"]
    return sample


def on_study(
    call: str, config: Config, methods: Any, options: dict[str, Any], quiet: bool
) -> dict[str, Any]:
    is_path = isinstance(config, (str, os.PathLike))
    return bridge(
        call,
        config=os.path.expanduser(str(config)) if is_path else config,
        methods=methods,
        language="python",
        loader=Path(__file__).with_name("survlab_session.py"),
        options=options,
        quiet=quiet,
    )
