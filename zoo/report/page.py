"""Renders a report as one self-contained HTML page."""

import base64
import json
from importlib import resources

import jinja2

from zoo.report.contents import Contents
from zoo.report.figures import to_png
from zoo.report.parts import Plot, Table


def render(contents: Contents) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.tests["table"] = lambda part: isinstance(part, Table)
    environment.filters["data_url"] = _data_url
    environment.filters["json"] = lambda value: json.dumps(value, ensure_ascii=False)
    template = resources.files("zoo.report").joinpath("page.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(contents=contents)


def _data_url(plot: Plot) -> str:
    return f"data:image/png;base64,{base64.b64encode(to_png(plot.figure)).decode()}"
