"""The estimators on your own data."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ._bridge import Table, bridge
from ._errors import SurvlabError
from ._result import Result
from ._types import Columns, Numbers


class Fit(Result):
    """A fitted model.

    `estimates` and `details` are those of the command's JSON. `tables` has any further tables,
    and `nobs` counts the rows that were used.
    """

    def __init__(self, kind: str, /, data: Any, **options: Any) -> None:
        options["patterns"] = Table(options.get("patterns"))
        reply = bridge("fit", fit=kind, data=Table(data), options=options)
        super().__init__(reply)
        self.estimates = self.tables["estimates"]
        self.details: dict[str, Any] = reply["details"]
        self.nobs: int = self.details["rows"]["used"]
        self._model: str = reply["model"]
        self._refits: bool = reply["refits"]
        # Later edits of the user's frame must not reach a refit.
        self._data = data.copy() if hasattr(data, "copy") else data

    def predict(
        self,
        newdata: Any = None,
        *,
        type: str | None = None,
        times: Numbers | None = None,
        id: str | None = None,
        where: str | None = None,
        missing: Columns | None = None,
        sheet: str | None = None,
        **options: Any,
    ) -> pd.DataFrame:
        """A regression's predictions, a rule's advice, or a cure model's cure fractions.

        The rows of `newdata`, by default the fitted data, keep their index.

        Args:
            type: For a regression, "lp" for the linear predictor, which is not centred; "risk"
                for its exponential; or "survival". By default it gives the first two.
            times: The times at which to give survival, each in a column.
            id: For a rule, the column of the patients' ids.
            where: Predict only the rows on which this formula is true.
            missing: More words or numbers that mean a missing value.
            sheet: The sheet to read, if `newdata` is a workbook.
            options: For a cure model, options with which it is fitted again.
        """
        options.update(id=id, where=where, missing=missing, sheet=sheet)
        rows = self._data if newdata is None else newdata
        reply = bridge(
            "predict",
            model=self._model,
            data=Table(self._data if newdata is None or self._refits else None),
            newdata=Table(newdata),
            type=type,
            times=[] if times is None else np.atleast_1d(np.asarray(times, float)),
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

    def confint(self, level: float = 0.95) -> pd.DataFrame:
        """The coefficients' confidence intervals."""
        rows = self._coefficients()
        if level == 0.95:
            return rows[["lower", "upper"]]
        reply = bridge("intervals", rows=rows.reset_index(), level=level)
        ends = {end: reply[end] for end in ("lower", "upper")}
        return pd.DataFrame(ends, index=rows.index, dtype=float)

    def vcov(self) -> pd.DataFrame:
        """The covariance matrix of a regression's coefficients."""
        if "covariance" not in self.details:
            raise SurvlabError("this fit has no covariance matrix; see its `estimates`")
        names = self._coefficients().index
        return pd.DataFrame(self.details["covariance"], names, names, dtype=float)

    def _coefficients(self) -> pd.DataFrame:
        return self.tables.get("coefficients", self.estimates).set_index("name")


def fit_method(method: str, **arguments: Any) -> Fit:
    return Fit(method, **arguments)
