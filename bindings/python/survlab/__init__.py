"""Monte Carlo studies of survival methods, and the same estimators on your own data.

A study is a dict. Its "design" says how data are drawn, and a list of values there makes a grid.
This one compares a function with two built-in methods, in four scenarios:

    import numpy as np
    import survlab

    design = {
        "family": "trial",
        "n": [100, 200],
        "parameters": {"hr": [1, 0.7]},
        "baseline": "exponential(0.1)",
        "effect": "log(hr) * treatment",
        "censoring": 0.3,
    }

    def rates(data):
        arms = data.groupby("treatment")[["event", "time"]].sum()
        log_rates = np.log(arms.event / arms.time)
        estimate = {"log_hr:treatment": log_rates[1] - log_rates[0]}
        return {"estimate": estimate, "se": np.sqrt((1 / arms.event).sum())}

    config = {"title": "rates", "design": design}
    methods = ["cox", "aft", {"rates": rates}]
    print(survlab.check_study(config, methods))
    study = survlab.run_study(config, methods, reps=50)
    study.plot("log-hr-treatment-power").save("power.pdf")

`list_methods()` lists the families of designs and their methods, and `list_methods("trial")` or
`list_methods("cox")` their keys. Formulas are text, in R's syntax. In covariates, a distribution
such as "normal(0, 1)" or "bernoulli(0.4)" is a fresh draw for each subject;
`help(survlab.run_study)` lists them all.

A function gets the sample as a data frame, and `newdata`, `seed`, `horizon` and `alternative` if it
has those parameters. It returns a dict of estimates by name, or one with some of "estimate", "se",
"lower", "upper", "p_value" and "predictions". `check_study` shows the names that have a true value.
`replay` calls a function again on a replication in which it failed, where a debugger can follow it.

`fit_method`, `fit_itr`, `fit_ushape` and `fit_cure` fit your own data, and `summarise_results` makes
a study's tables from anyone's results. The `survlab` program does all of the statistics.
"""

from ._api import (
    check_study,
    fit_cure,
    fit_itr,
    fit_method,
    fit_ushape,
    run_study,
    summarise_results,
)
from ._bridge import __version__
from ._errors import SurvlabError, SurvlabWarning
from ._fit import Fit
from ._replay import replay
from ._result import Plot, Report
from ._study import Study, Summary, draw_sample, list_methods

__all__ = [
    "Fit",
    "Plot",
    "Report",
    "Study",
    "Summary",
    "SurvlabError",
    "SurvlabWarning",
    "__version__",
    "check_study",
    "draw_sample",
    "fit_cure",
    "fit_itr",
    "fit_method",
    "fit_ushape",
    "list_methods",
    "replay",
    "run_study",
    "summarise_results",
]
