"""What studies, checks and fits have in common."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from ._errors import SurvlabError


@dataclass(frozen=True)
class Plot:
    """A plot, which a notebook shows."""

    name: str
    svg: str = field(repr=False)
    pdf: bytes = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the plot as SVG or as PDF, by the ending of `path`.

        The PDF has no title or caption, since a paper sets its own.
        """
        formats = {".svg": self.svg.encode(), ".pdf": self.pdf}
        content = formats.get(Path(path).suffix.lower())
        if content is None:
            raise SurvlabError("end the name of a plot's file with .svg or .pdf")
        Path(path).expanduser().write_bytes(content)

    def _repr_svg_(self) -> str:
        return self.svg


class Report:
    """Tables and words. It prints as the command does, and a notebook shows it as a page.

    `tables` has its data frames by name, and `markdown` is for a document of your own.
    """

    def __init__(self, reply: dict[str, Any]) -> None:
        self.text: str = reply["text"]
        self.html: str = reply["html"]
        self.markdown: str = reply["markdown"]
        self.tables: dict[str, pd.DataFrame] = reply["tables"]

    def __repr__(self) -> str:
        # On Windows, output to a file has an encoding without rules or Greek letters.
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        text = self.text.rstrip()
        if not "─".encode(encoding, "ignore"):
            text = text.replace("─", "-")
        return text.encode(encoding, "replace").decode(encoding)

    def _repr_html_(self) -> str:
        # The frame keeps the report's styles from the notebook's.
        page = self.html.replace("&", "&amp;").replace('"', "&quot;")
        style = "width:100%;height:40em;border:0;resize:vertical;background:#fff"
        return f'<iframe sandbox style="{style}" srcdoc="{page}"></iframe>'


class Result(Report):
    """A report with plots."""

    def __init__(self, reply: dict[str, Any]) -> None:
        super().__init__(reply)
        self.plots = {
            name: Plot(name, svg, reply["pdfs"][name])
            for name, svg in reply["plots"].items()
        }

    def plot(self, which: str | int = 0) -> Plot:
        """One of `plots`, by its name or its position."""
        name = (
            dict(enumerate(self.plots)).get(which) if isinstance(which, int) else which
        )
        if name not in self.plots:
            known = ", ".join(f"`{own}`" for own in self.plots)
            raise SurvlabError(f"there is no such plot; the choices are {known}")
        return self.plots[name]
