"""The types of the package's arguments."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

FilePath = str | os.PathLike[str]
Config = FilePath | Mapping[str, Any]
Methods = Mapping[str, Any] | Sequence[Any]
# A scenario's number, its id, or its levels by name.
Scenario = int | str | Mapping[str, Any]
# A name or a formula, several of them, or a mapping that stands for NAME=VALUE.
Columns = str | Iterable[str] | Mapping[str, Any]
Numbers = float | Iterable[float]
