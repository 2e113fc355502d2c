"""Imports point one way, and commands answer mistakes before TensorFlow is loaded."""

import ast
import subprocess
import sys

import pytest

from tests.support import ROOT

LAYERS = ["zoo", "export", "trainers", "tools"]
DOMAINS = {"generators", "hedging", "trading"}
SOURCES = [path for layer in LAYERS for path in sorted((ROOT / layer).rglob("*.py"))]
COMMANDS = [
    f"{path.parent.name}.{path.stem}"
    for path in SOURCES
    if path.parent.name in LAYERS and '__name__ == "__main__"' in path.read_text(encoding="utf-8")
]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def is_allowed(own, other):
    if other[0] == "absl":
        return own[0] != "zoo"
    if other[0] not in LAYERS:
        return other[0] != "tests"
    if own[0] == other[0] == "zoo" and own[1] != "report":
        above = DOMAINS - {own[1]} | {"report"}
        return other[1] not in above
    return LAYERS.index(other[0]) <= LAYERS.index(own[0])


def test_imports_point_one_way():
    wrong = [
        (str(path), ".".join(other))
        for path in SOURCES
        for other in imports(path)
        if not is_allowed(path.relative_to(ROOT).parts, other)
    ]
    assert not wrong
    assert not is_allowed(("zoo", "hedging", "x.py"), ["zoo", "generators"])


def test_the_library_does_not_print():
    calls = [
        (str(path), node.lineno)
        for path in SOURCES
        if path.relative_to(ROOT).parts[0] in ("zoo", "export")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "print"
    ]
    assert not calls


def test_the_contracts_commands_exist():
    trainers = "pipeline tsgan cotgan siggan cegen neural_garch gbm garch hedger dqn"
    tools = "prices sample evaluate risk hedge backtest explain report promote serve predict"
    expected = {f"trainers.{name}" for name in trainers.split()}
    assert set(COMMANDS) == expected | {f"tools.{name}" for name in tools.split()}


@pytest.mark.parametrize("command", COMMANDS)
def test_help_and_a_wrong_flag_need_no_tensorflow(command):
    script = f"""
import runpy, sys
for argument in ("--help", "--no_such_flag"):
    sys.argv = ["", argument]
    try:
        runpy.run_module("{command}", run_name="__main__", alter_sys=True)
    except SystemExit as stop:
        assert stop.code == 1
assert not {{"tensorflow", "keras", "sklearn", "matplotlib", "arch"}} & set(sys.modules)
"""
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert "--flagfile" in result.stdout
    assert result.stderr.startswith("error: Unknown command line flag 'no_such_flag'")
    assert result.stderr.count("\n") == 1
