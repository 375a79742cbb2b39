"""Defines a function of the Python session that called survlab, as it was at that call.

The function's name is a digest of its code and of all that it uses.
"""

import os
import pickle
import sys


def load(name: str) -> object:
    path = os.path.join(os.environ.get("SURVLAB_SESSION", ""), name)
    if not os.path.exists(path):
        raise LookupError("it belongs to a Python session; call run_study there again")
    with open(path, "rb") as source:
        folder, sys.path[:] = pickle.load(source)
        os.chdir(folder)
        return pickle.load(source)


if name := os.environ.get("SURVLAB_FUNCTION"):
    globals()[name] = load(name)
