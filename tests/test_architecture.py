"""The rules of docs/architecture.md that can be read from the source, and quick commands."""

import ast
import graphlib
import re
import subprocess
import sys

import pytest

from tests.support import ROOT
from zoo.generators import GENERATORS

LAYERS = ["zoo", "export", "trainers", "tools"]
# In `zoo`, each package stands on the basics and on those before it.
BASICS = ["cards", "config", "errors", "files", "limits", "model"]
PACKAGES = [
    *("tables", "stats", "market", "pricing", "instruments"),
    *("training", "signature", "generators", "hedging", "risk", "trading", "report"),
]
DOMAINS = {"zoo.generators", "zoo.hedging", "zoo.trading"}
TENSORFLOW = {"tensorflow", "keras", "tf_keras", "tf_agents", "tensorflow_probability"}
INNER_MODULE = re.compile(r"(tensorflow|keras|tf_keras)\.(python|compiler|src|api|_\w+)\b")
# Documented, for all their underscore. The last is a hook of the rival that a benchmark times.
PUBLIC = ("_asdict", "_fields", "_replace", "_exit", "_define_timegan")
# XLA's flags belong to an environment variable.
FLAG = re.compile(r"(?<![\w-])--(?!xla_)[a-z{]\w*")
SOURCES = [path for layer in LAYERS for path in sorted((ROOT / layer).rglob("*.py"))]
COMMANDS = [
    f"{path.parent.name}.{path.stem}"
    for path in SOURCES
    if path.parent.name in LAYERS and '__name__ == "__main__"' in path.read_text(encoding="utf-8")
]


def parsed(source):
    return list(ast.walk(ast.parse(source)))


# The syntax nodes of each module, by its dotted name.
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): parsed(
        path.read_text(encoding="utf-8")
    )
    for path in SOURCES
}
LIBRARY = {name: MODULES[name] for name in MODULES if name.split(".")[0] in ("zoo", "export")}

SHIPPED = {name: MODULES[name] for name in MODULES if not name.startswith("tools.benchmarks")}
# Everything that ships, but for the module that types the cards.
CARD_READERS = {name: SHIPPED[name] for name in SHIPPED.keys() - {"zoo.cards"}}


def imports(nodes):
    """Yields each imported name, inside functions and for type checkers too."""
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def rank(name):
    """Places a module among the layers, and then among the library's packages."""
    layer, package, *_ = [*name.split("."), ""]
    is_basic = layer != "zoo" or package in (*BASICS, "")
    return LAYERS.index(layer), -1 if is_basic else PACKAGES.index(package)


def is_allowed(own, other):
    top = other.split(".")[0]
    if other.startswith("tools.benchmarks"):  # The wheel leaves them out.
        return own.startswith("tools.benchmarks")
    if top in TENSORFLOW:
        return rank(own) >= rank("zoo.training")
    if top not in LAYERS:
        return top != "tests" and not (top == "absl" and own.startswith("zoo"))
    packages = {".".join(name.split(".")[:2]) for name in (own, other)}
    return rank(other) <= rank(own) and len(packages & DOMAINS) < 2


def circle(modules):
    """Returns modules that import each other in a ring, if there are any."""
    graph = {
        own: {name if name in modules else name.rpartition(".")[0] for name in imports(nodes)}
        for own, nodes in modules.items()
    }
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return []


def private_uses(nodes):
    """Returns TensorFlow's inner modules, and private attributes that a module does not own."""
    inner = [name for name in imports(nodes) if INNER_MODULE.match(name)]
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    own = {node.attr for node in attributes if ast.unparse(node.value) in ("self", "cls")}
    own |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    return inner + [
        node.attr
        for node in attributes
        if re.match("_[a-z]|__internal__", node.attr) and node.attr not in (*own, *PUBLIC)
    ]


def flags_named(nodes):
    texts = (ast.unparse(node) for node in nodes if isinstance(node, ast.Constant | ast.JoinedStr))
    return [flag for text in texts for flag in FLAG.findall(text)]


def card_keys(nodes):
    """Returns each reading of a card by a string, which no type checker can follow."""
    texts = (ast.unparse(node) for node in nodes if isinstance(node, ast.Subscript | ast.Call))
    return [text for text in texts if re.match(r"[\w.]*card(\[|\.get\()'", text)]


def prints(nodes):
    calls = (node for node in nodes if isinstance(node, ast.Call))
    return [call.lineno for call in calls if getattr(call.func, "id", "") == "print"]


def test_imports_point_one_way():
    pairs = ((own, other) for own, nodes in MODULES.items() for other in imports(nodes))
    assert [pair for pair in pairs if not is_allowed(*pair)] == []


def test_no_modules_import_each_other_in_a_circle():
    assert circle(MODULES) == []


@pytest.mark.parametrize(
    ("find", "modules"), [(private_uses, MODULES), (flags_named, LIBRARY), (prints, LIBRARY)]
)
def test_nothing_uses_a_private_api_and_the_library_names_no_flag_nor_prints(find, modules):
    assert {name: found for name, nodes in modules.items() if (found := find(nodes))} == {}


def test_cards_are_read_through_their_types():
    assert [key for nodes in CARD_READERS.values() for key in card_keys(nodes)] == []


def test_the_rules_catch_what_they_forbid():
    for own, other in [
        ("zoo.hedging.policy", "zoo.generators"),
        ("zoo.tables.cells", "zoo.market.prices"),
        ("zoo.pricing", "tensorflow"),
        ("zoo.market.checks", "zoo.signature"),
        ("export.client", "trainers.cli"),
        ("tools.serve", "tools.benchmarks.serving"),
    ]:
        assert not is_allowed(own, other)
    assert circle({"a": parsed("from b import x"), "b": parsed("def late(): import a")})
    for source in ("from tensorflow.python import eager", "import keras.src", "reply._numpy()"):
        assert private_uses(parsed(source))
    assert private_uses(parsed("graph._building = True"))
    for source in ("card['assets']", "model.card.get('refit')"):
        assert card_keys(parsed(source))
    for source in ("'Lower --steps.'", "f'Give --{name}.'"):
        assert flags_named(parsed(source))
    assert prints(parsed("print(1)"))


def test_the_contracts_commands_exist():
    trainers = "pipeline tsgan cotgan siggan cegen neural_garch gbm garch hedger dqn"
    tools = "prices sample evaluate risk hedge backtest explain report promote serve predict"
    expected = {f"trainers.{name}" for name in (*trainers.split(), *GENERATORS)}
    assert set(COMMANDS) >= expected | {f"tools.{name}" for name in tools.split()}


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
