"""Fills a template, giving one self-contained page in which users' text stays text."""

import base64
import json
from typing import Any

import jinja2

from zoo.report.figures import to_png
from zoo.report.parts import Plot, Table


def fill(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("zoo.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["table"] = lambda part: isinstance(part, Table)
    environment.filters["data_url"] = _data_url
    environment.filters["json"] = lambda value: json.dumps(value, ensure_ascii=False)
    return environment.get_template(template).render(**values)


def _data_url(plot: Plot) -> str:
    return f"data:image/png;base64,{base64.b64encode(to_png(plot.figure)).decode()}"
