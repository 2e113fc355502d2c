"""Renders a report as one self-contained HTML page."""

from zoo.report.contents import Contents
from zoo.report.html import fill


def render(contents: Contents) -> str:
    return fill("page.html", contents=contents)
