"""A Vega-Lite chart that fits some rows, drawn by vl-convert with no network."""

import html
import os
from pathlib import Path
from typing import Any

from shelduck.display.chart_spec import spec_of
from shelduck.display.json import dumps
from shelduck.display.values import Rows
from shelduck.errors import QueryError, SourceError, missing_extra

_SUFFIXES = (".png", ".svg", ".pdf", ".html", ".json")
_FONT = "system-ui, 'Segoe UI', 'Liberation Sans', 'PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC', sans-serif"
_PAGE = """<!doctype html>
<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{title}</title>
<style>
:root {{ color-scheme: light dark; text-align: center }}
svg {{ max-width: 100%; height: auto }}
.dark {{ display: none }}
@media (prefers-color-scheme: dark) {{ .light {{ display: none }} .dark {{ display: block }} }}
</style>
<div class="light">{light}</div><div class="dark">{dark}</div>
"""


class Chart:
    """`spec` is Vega-Lite with the rows inside it. Drawing it needs the `charts` extra."""

    def __init__(self, spec: dict[str, Any]) -> None:
        self.spec = spec

    def themed(self, *, dark: bool = False) -> dict[str, Any]:
        """The spec with colours for a light or a dark page."""
        paper, ink, grid = ("#16191d", "#d5d9de", "#30363d") if dark else ("#ffffff", "#30363d", "#e6e8eb")
        text = {"labelColor": ink, "titleColor": ink, "labelFontSize": 12, "titleFontSize": 12, "labelLimit": 240}
        config = {
            "font": _FONT,
            "background": paper,
            "padding": 16,
            "view": {"stroke": None},
            "title": {"color": ink, "anchor": "start", "fontSize": 14, "offset": 12},
            "axis": {**text, "gridColor": grid, "domainColor": grid, "tickColor": grid, "titlePadding": 8},
            "legend": text,
            "mark": {"color": "#4c78a8"},
        }
        return {**self.spec, "config": config}

    def svg(self, *, dark: bool = False) -> str:
        return str(self._drawn("svg", dark))

    def png(self, *, dark: bool = False) -> bytes:
        return bytes(self._drawn("png", dark, scale=2))

    def save(self, path: str | os.PathLike[str], *, dark: bool = False) -> None:
        """Write a .png, .svg, .pdf, .html (which follows the reader's light or dark setting) or .json file."""
        content: str | bytes
        match chart_format(path):
            case ".png":
                content = self.png(dark=dark)
            case ".html":
                title = html.escape(self.spec["description"])
                content = _PAGE.format(title=title, light=self.svg(), dark=self.svg(dark=True))
            case ".json":
                content = dumps(self.themed(dark=dark))
            case suffix:
                content = self._drawn(suffix[1:], dark)
        try:
            Path(path).write_bytes(content.encode() if isinstance(content, str) else content)
        except OSError as error:
            raise SourceError(f"{path} cannot be written: {error.strerror}.") from None

    def _repr_svg_(self) -> str:
        return self.svg()

    def __repr__(self) -> str:
        return f"<Chart: {self.spec['description']}>"

    def _drawn(self, kind: str, dark: bool, **options: Any) -> Any:
        try:
            import vl_convert
        except ImportError:
            raise missing_extra("Drawing a chart", "charts") from None
        try:
            return getattr(vl_convert, f"vegalite_to_{kind}")(self.themed(dark=dark), allowed_base_urls=[], **options)
        except ValueError as error:
            raise QueryError(f"The chart cannot be drawn: {str(error)[:300]}") from None


def chart_of(result: Rows, title: str = "") -> Chart:
    """Lines over time, bars for categories, points for two measures. Raises `QueryError` if none shows every row."""
    return Chart(spec_of(result, title))


def chart_format(path: str | os.PathLike[str]) -> str:
    if (suffix := Path(path).suffix.lower()) not in _SUFFIXES:
        raise QueryError(f"A chart cannot be saved as {Path(path).name}. End the name in {', '.join(_SUFFIXES)}.")
    return suffix
