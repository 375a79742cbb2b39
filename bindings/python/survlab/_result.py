"""What a study and a fit have in common."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ._errors import SurvlabError


@dataclass(frozen=True)
class Plot:
    """A plot, which a notebook shows."""

    name: str
    svg: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes it as SVG."""
        if Path(path).suffix.lower() != ".svg":
            raise SurvlabError("a plot is saved as SVG; end the file's name with .svg")
        Path(path).write_text(self.svg, encoding="utf-8")

    def _repr_svg_(self) -> str:
        return self.svg


class Result:
    """It prints as the command does, and a notebook shows its report."""

    def __init__(self, reply: dict[str, Any]) -> None:
        self.text: str = reply["text"]
        self.html: str = reply["html"]
        self.plots = {name: Plot(name, svg) for name, svg in reply["plots"].items()}

    def plot(self, which: str | int = 0) -> Plot:
        """One of `plots`, by its name or its position."""
        name = (
            dict(enumerate(self.plots)).get(which) if isinstance(which, int) else which
        )
        if name not in self.plots:
            known = ", ".join(f"`{it}`" for it in self.plots)
            raise SurvlabError(f"there is no such plot; the choices are {known}")
        return self.plots[name]

    def __repr__(self) -> str:
        return self.text.rstrip()

    def _repr_html_(self) -> str:
        # The frame keeps the report's styles from the notebook's.
        page = self.html.replace("&", "&amp;").replace('"', "&quot;")
        style = "width:100%;height:40em;border:0;resize:vertical;background:#fff"
        return f'<iframe sandbox style="{style}" srcdoc="{page}"></iframe>'
