"""Monte Carlo studies of survival methods, and the same estimators on your own data.

The `survlab` program does all of the statistics; this package calls it.
"""

from ._bridge import __version__
from ._errors import SurvlabError, SurvlabWarning
from ._fit import Fit, fit_cure, fit_itr, fit_method, fit_ushape
from ._result import Plot
from ._study import Study, draw_sample, run_study

__all__ = [
    "Fit",
    "Plot",
    "Study",
    "SurvlabError",
    "SurvlabWarning",
    "__version__",
    "draw_sample",
    "fit_cure",
    "fit_itr",
    "fit_method",
    "fit_ushape",
    "run_study",
]
