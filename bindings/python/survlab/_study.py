"""Simulation studies."""

from __future__ import annotations

import functools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import pandas as pd

from ._bridge import Table, bridge
from ._result import Report, Result
from ._types import Config, FilePath, Methods, Scenario


class Summary(Result):
    """The tables and plots of a study. `summary` has every performance measure."""

    def __init__(self, reply: dict[str, Any]) -> None:
        super().__init__(reply)
        self.summary = self.tables["summary"]


class Study(Summary):
    """A finished study.

    `summary` has every performance measure, and `replications` every estimate. `computed` and
    `reused` count the fits, and `out` is the results folder. If the study has a "solve", `solved`
    has the values that it found. If it has stopping bounds, `looks` has the protocol's table.
    """

    def __init__(self, reply: dict[str, Any], given: dict[str, Any]) -> None:
        super().__init__(reply)
        # These are the arguments of the run, which `replay` repeats.
        self._given = given
        self.computed: int = reply["computed"]
        self.reused: int = reply["reused"]
        self.out = Path(reply["out"])
        self.solved: pd.DataFrame | None = self.tables.get("solved")
        self.looks: pd.DataFrame | None = self.tables.get("looks")
        # A later run may replace the file.
        self._parquet: bytes = reply["parquet"]

    def __getstate__(self) -> dict[str, Any]:
        # Plain pickle refuses a lambda or a closure among the methods.
        return {**self.__dict__, "_given": cloudpickle.dumps(self._given)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _given=cloudpickle.loads(state["_given"]))

    @functools.cached_property
    def replications(self) -> pd.DataFrame:
        table: pd.DataFrame = bridge("unpack", file=self._parquet)["tables"]["table"]
        return table


def run(config: Config, methods: Methods | None, quiet: bool, **options: Any) -> Study:
    reply = on_study("run_study", config, methods, with_home(options), quiet)
    # Later edits of the user's dicts must not reach a replay.
    given = {"config": copied(config), "methods": copied(methods)}
    given["options"] = {name: options[name] for name in ("seed", "resamples")}
    return Study(reply, given)


def copied(value: Any) -> Any:
    """New dicts and lists, which hold the same functions and values."""
    if isinstance(value, Mapping):
        return {key: copied(item) for key, item in value.items()}
    return list(map(copied, value)) if isinstance(value, (list, tuple)) else value


def check(config: Config, methods: Methods | None, **options: Any) -> Report:
    return Report(on_study("check_study", config, methods, options, False))


def summarise(data: Any, **options: Any) -> Summary:
    options = with_home(options)
    return Summary(bridge("summarise", data=Table(data), options=options, quiet=True))


def with_home(options: dict[str, Any]) -> dict[str, Any]:
    out: FilePath | None = options["out"]
    return {**options, "out": out and os.path.expanduser(out)}


def list_methods(name: str | None = None) -> pd.DataFrame:
    """The families of designs and their methods; or, for a `name`, its keys.

    `name` is a family such as "trial", a method such as "cox", or "study" for the keys beside
    "design". Each key has what it `takes`, its `default` and its `help`. `looks.events` means the
    entry "events" of the dict "looks", and NAME stands for a name of your choice.
    """
    listing: pd.DataFrame = bridge("list_methods", name=name)["tables"]["listing"]
    return listing


def draw_sample(
    config: Config,
    scenario: Scenario = 1,
    rep: int = 1,
    *,
    seed: int | None = None,
) -> pd.DataFrame:
    """The sample that every method gets in one replication.

    `scenario` is a number, an id, or levels such as {"n": 500}. Both count from 1, as the results
    do. `seed` replaces the study's.
    """
    options = {"scenario": scenario, "rep": rep, "seed": seed}
    reply = on_study("draw_sample", config, None, options, False)
    sample: pd.DataFrame = reply["tables"]["sample"]
    return sample


def on_study(
    call: str, config: Config, methods: Any, options: dict[str, Any], quiet: bool
) -> dict[str, Any]:
    if isinstance(methods, (list, tuple)):
        methods = [
            {own.__name__: own} if hasattr(own, "__name__") else own for own in methods
        ]
    is_path = isinstance(config, (str, os.PathLike))
    return bridge(
        call,
        config=os.path.expanduser(str(config)) if is_path else config,
        methods=methods,
        loader=Path(__file__).with_name("survlab_session.py"),
        options=options,
        quiet=quiet,
    )
