"""What the program refuses, and what it doubts."""

import sys
import warnings


class SurvlabError(Exception):
    """The program refused its input, or could not finish."""


class SurvlabWarning(UserWarning):
    """A doubt about the data or the fit."""


def warn(text: str) -> None:
    """Warns at the user's own line."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(text, SurvlabWarning, stacklevel=level)
