"""One fit of a study, made again where a debugger can follow it."""

from __future__ import annotations

import contextlib
import os
import runpy
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from ._call import call_with_seed
from ._errors import SurvlabError
from ._result import Report
from ._study import Study, on_study
from ._types import Config, FilePath, Methods, Scenario


def replay(
    study: Study | Config,
    method: str | None = None,
    scenario: Scenario | None = None,
    rep: int | None = None,
    *,
    function: Callable[..., Any] | None = None,
    methods: Methods | None = None,
    seed: int | None = None,
    resamples: int | None = None,
    out: FilePath | None = None,
) -> Any:
    """Makes one fit of a study again: by default, the first that failed.

    A Python function is called in this session, with the sample, the arguments and the seed that
    it had in the study. Its exception is not caught, so `pdb.pm()` and `%debug` work. The result is
    what it returns, or with several looks a list of those. Any other method gives a `Report`.

    Args:
        study: What `run_study` gave. It may be a config instead, if `rep` is given.
        method: The method's label.
        scenario: The scenario's number, its id, or its levels, such as {"n": 500}.
        rep: The replication, as in the column `rep`.
        function: A function to call in place of the study's, such as a corrected one.
        methods: With a config, as for `run_study`; so are `seed`, `resamples` and `out`.
    """
    config = study
    options: dict[str, Any] = {"method": method, "scenario": scenario, "rep": rep}
    if isinstance(config, Study):
        if rep is None:
            options = first_failure(config, method, scenario)
        options.update(config._given["options"], out=config.out)
        methods = config._given["methods"] if methods is None else methods
        config = config._given["config"]
    more = {"seed": seed, "resamples": resamples, "out": out}
    options.update({name: value for name, value in more.items() if value is not None})
    assert not isinstance(config, Study)
    reply = on_study("replay", config, methods, options, False)
    if "calls" not in reply:
        return Report(reply)

    with contextlib.ExitStack() as stack:
        if function is None and reply["position"] is None:
            function = stack.enter_context(loaded(reply["file"], reply["function"]))
        elif function is None:
            function = list(functions_in([config, methods]))[reply["position"]]
        values, calls, tables = [], reply["calls"], reply["tables"]
        for table in tables.values():
            for name in reply["levels"].keys() & set(table):
                codes = table[name].fillna(0).astype(int) - 1
                table[name] = pd.Categorical.from_codes(codes, reply["levels"][name])
        for look, call in enumerate(calls, 1):
            at_look = f", look {look}" if len(calls) > 1 else ""
            print(f"Calling {reply['title']}{at_look}.", file=sys.stderr)
            offered = whole({**call["offered"], "newdata": tables[call["newdata"]]})
            data, arguments = tables[call["data"]], whole(call["arguments"])
            values.append(
                call_with_seed(function, data, call["seed"], offered, arguments)
            )
    return values[0] if len(values) == 1 else values


def first_failure(
    study: Study, method: str | None, scenario: Scenario | None
) -> dict[str, Any]:
    """The first fit that failed whole or, without one, the first that lost an estimate."""
    rows = study.replications
    if isinstance(scenario, int):
        scenario = dict(enumerate(rows["scenario"].unique(), 1)).get(scenario, "")
    levels = scenario if isinstance(scenario, Mapping) else {"scenario": scenario}
    for name, value in {**levels, "method": method}.items():
        if value is None:
            continue
        if name not in rows or not (rows[name] == value).any():
            raise SurvlabError(f"the study has no fit with that `{name}`")
        rows = rows[rows[name] == value]
    has_failed = rows["status"] == "failed"
    if not has_failed.any():
        raise SurvlabError("no such fit failed; choose a replication with `rep=`")
    keys = ["method", "scenario", "rep"]
    is_whole = has_failed.groupby([rows[key] for key in keys]).transform("all")
    first = rows[is_whole if is_whole.any() else has_failed].iloc[0]
    return {key: first[key] for key in keys}


def functions_in(value: Any) -> Iterator[Callable[..., Any]]:
    """The functions in nested dicts and lists, in the order in which they are sent."""
    if callable(value):
        yield value
    elif isinstance(value, (Mapping, list, tuple)):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from functions_in(item)


@contextlib.contextmanager
def loaded(file: str, name: str) -> Iterator[Callable[..., Any]]:
    """The function `name` of a file, while the file's folder is the working one, as in a worker."""
    path, home = Path(file).resolve(), os.getcwd()
    os.chdir(path.parent)
    sys.path.insert(0, str(path.parent))
    try:
        defined = runpy.run_path(str(path))
        if not callable(defined.get(name)):
            raise SurvlabError(f"{file} has no function `{name}`")
        yield defined[name]
    finally:
        sys.path.remove(str(path.parent))
        os.chdir(home)


def whole(values: dict[str, Any]) -> dict[str, Any]:
    """A worker gets a whole number as an `int`."""
    return {
        name: int(value) if isinstance(value, float) and value.is_integer() else value
        for name, value in values.items()
    }
