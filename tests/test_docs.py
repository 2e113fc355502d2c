"""Runs each page's `sh` and `python` blocks in order, in an empty folder, and follows its links."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT

PAGES = [ROOT / "README.md", ROOT / "BUILD.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def as_script(page):
    """Joins the Python blocks into one program, which calls the shell for the others."""
    pattern = r"^```(sh|python)\n(.*?)^```"
    return "import subprocess\n" + "".join(
        code
        if language == "python"
        else f"subprocess.run(['bash', '-euc', {code!r}], check=True)\n"
        for language, code in re.findall(pattern, page.read_text(encoding="utf-8"), re.S | re.M)
    )


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES[2:] if blocks(page, "(?:sh|python)")],
    ids=lambda page: page.stem,
)
def test_examples_run(page, tmp_path):
    script = tmp_path / "example.py"
    script.write_text(as_script(page), encoding="utf-8")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        [sys.executable, script],
        cwd=tmp_path,
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr


def test_ci_calls_the_readmes_test_command():
    test_command = blocks(ROOT / "README.md", "sh")[1]
    assert "pytest" in test_command
    assert test_command in (ROOT / ".ci" / "run").read_text()


def test_links_lead_somewhere():
    broken = [
        (page.name, target)
        for page in PAGES
        for target in re.findall(r"\]\((?!https?:)([^)#\s]+)[)#]", page.read_text(encoding="utf-8"))
        if not (page.parent / target).exists()
    ]
    assert not broken
