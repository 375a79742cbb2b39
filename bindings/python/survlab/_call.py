"""Calls a function at the prompt as a worker would."""

from __future__ import annotations

import inspect
import random
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np


def call_with_seed(
    function: Callable[..., Any],
    data: Any,
    seed: int,
    offered: Mapping[str, Any] | None = None,
    arguments: Mapping[str, Any] | None = None,
) -> Any:
    """Gives what `function` returns for the sample `data`, which is None for a generator.

    It also gets `seed` and each of `offered` (such as `newdata` and `horizon`) if it has a
    parameter of that name, and all of `arguments`. The global generators of `random` and
    `numpy.random` are seeded with `seed` for the call, and then left as they were. Errors are not
    caught, so a debugger works.
    """
    parameters = inspect.signature(function).parameters
    offered = {**(offered or {}), "seed": seed}
    named = {name: value for name, value in offered.items() if name in parameters}
    named.update(arguments or {})
    first = [] if data is None else [data]

    python_state, numpy_state = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed)
    try:
        return function(*first, **named)
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
