"""The hazard ratio of an exponential model, for the family "trial"."""

import math
from collections.abc import Iterable, Mapping


def fit(data: Mapping[str, Iterable[float]]) -> dict[str, object]:
    events, exposure = [0.0, 0.0], [0.0, 0.0]
    for time, event, arm in zip(data["time"], data["event"], data["treatment"]):
        events[int(arm)] += event
        exposure[int(arm)] += time
    if 0 in events:
        raise ValueError("an arm has no events")
    return {
        "name": "log_hr:treatment",
        "estimate": math.log(events[1] / exposure[1] / (events[0] / exposure[0])),
        "se": math.sqrt(1 / events[0] + 1 / events[1]),
    }
