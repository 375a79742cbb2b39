"""The estimators on your own data.

`data` is a data frame or the path of a table. The other arguments are the flags of `survlab fit`,
with `_` for `-`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ._bridge import Table, bridge
from ._result import Result

Columns = str | Sequence[str]
Indicator = str | Mapping[str, Any]


class Fit(Result):
    """A fitted model.

    `estimates` and `details` are those of the command's JSON. `tables` has any further tables.
    """

    def __init__(self, kind: str, data: Any, **options: Any) -> None:
        reply = bridge("fit", fit=kind, data=Table(data), options=options)
        super().__init__(reply)
        self.tables: dict[str, pd.DataFrame] = reply["tables"]
        self.estimates = self.tables["estimates"]
        self.details: dict[str, Any] = reply["details"]
        self._model: str = reply["model"]
        self._refits: bool = reply["refits"]
        # Later edits of the user's frame must not reach a refit.
        self._data = data.copy() if hasattr(data, "copy") else data

    def predict(self, newdata: Any = None, **options: Any) -> pd.DataFrame:
        """A rule's advice for each row, or a cure model's cure fraction.

        The rows keep their index.
        """
        rows = self._data if newdata is None else newdata
        reply = bridge(
            "predict",
            model=self._model,
            data=Table(self._data if newdata is None or self._refits else None),
            newdata=Table(newdata),
            options=options,
        )
        table: pd.DataFrame = reply["tables"]["predictions"]
        if isinstance(rows, pd.DataFrame) and "row" in table:
            table.index = rows.index[table["row"] - 1]
        elif isinstance(newdata, pd.DataFrame):
            table.index = newdata.index
        return table

    def coef(self) -> pd.Series[float]:
        """The coefficients, as they are printed."""
        return self._coefficients()["estimate"]

    def confint(self) -> pd.DataFrame:
        """Their 95% intervals."""
        return self._coefficients()[["lower", "upper"]]

    def _coefficients(self) -> pd.DataFrame:
        return self.tables.get("coefficients", self.estimates).set_index("name")


def fit_method(
    method: str,
    data: Any,
    time: str | None = None,
    event: Indicator | None = None,
    covariates: Columns | Mapping[str, str] | None = None,
    **options: Any,
) -> Fit:
    """Fits a standard method, such as `"cox"` or `"kaplan-meier"`, as a study would.

    `covariates` lists terms such as `"factor(stage)"` and `"ns(age, 3)"`; a mapping names them.
    """
    return Fit(method, data, time=time, event=event, covariates=covariates, **options)


def fit_itr(
    data: Any,
    time: str,
    event: Indicator,
    treatment: Indicator,
    covariates: Columns | None = None,
    **options: Any,
) -> Fit:
    """Learns whom to treat. `event="status=dead"` names the value that means an event.

    A `treatment` with three to eight values gives a rule among them all.
    """
    roles = {"time": time, "event": event, "treatment": treatment}
    return Fit("itr", data, **roles, covariates=covariates, **options)


def fit_ushape(
    data: Any,
    time: str,
    event: Indicator,
    biomarker: str,
    covariates: Columns | None = None,
    **options: Any,
) -> Fit:
    """Finds the biomarker value of lowest risk, if the data support a U shape."""
    roles = {"time": time, "event": event, "biomarker": biomarker}
    return Fit("ushape", data, **roles, covariates=covariates, **options)


def fit_cure(
    data: Any,
    origin: Columns,
    event: Columns,
    covariates: Columns | None = None,
    *,
    patterns: Any = None,
    **options: Any,
) -> Fit:
    """Fits a mixture cure model. `origin` and `event` each name the two ends of an interval."""
    roles = {"origin": origin, "event": event, "covariates": covariates}
    return Fit("cure", data, **roles, patterns=Table(patterns), **options)
