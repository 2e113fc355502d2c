import dataclasses

import pytest

from tests.support import ROOT, run_here
from trainers import flags, pipeline, plan
from trainers.runs import RunConfig
from zoo.config import Config, setting
from zoo.errors import UserError
from zoo.hedging import HedgerConfig


@dataclasses.dataclass(frozen=True, kw_only=True)
class Example(Config):
    count: int = setting(1, "A count.", minimum=1)
    cost: float | None = setting(None, "A cost.")
    names: tuple[str, ...] = setting(("a",), "Names.")
    legs: tuple[int, ...] = setting((), "Legs.", cumulative=True)
    file: str = setting("", "A file.", path=True)
    loud: bool = setting(True, "A switch.")


def parse(*arguments):
    return flags.parse(arguments, [("", Example)])[0]


def test_a_saved_flagfile_gives_the_config_again_from_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = Example(names=("Gas, TTF", '€ "x"', "--count=9"), file="my prices.csv", loud=False)
    (tmp_path / "flags.cfg").write_text(flags.to_flagfile([config]), encoding="utf-8")
    monkeypatch.chdir(ROOT)
    expected = dataclasses.replace(config, file=str(tmp_path / "my prices.csv"))
    assert parse("--flagfile", str(tmp_path / "flags.cfg")) == expected


def test_a_name_cannot_add_a_line_to_a_flagfile():
    with pytest.raises(UserError, match="line break"):
        flags.to_flagfile([Example(file="a\n--count=9")])


def test_a_flagfile_from_notepad_is_read_and_later_flags_win(tmp_path):
    (tmp_path / "a.cfg").write_bytes(b"\xef\xbb\xbf--count=2\r\n# note\r\n\r\n--cost=0.5  \r\n")
    assert parse(f"--flagfile={tmp_path / 'a.cfg'}", "--count=3") == Example(count=3, cost=0.5)


def test_repeated_lists_add_up_and_the_command_line_overrides_flagfiles(tmp_path):
    (tmp_path / "a.cfg").write_text("--names=x\n--names=y\n--legs=1\n--legs=2\n--count=2\n")
    (tmp_path / "b.cfg").write_text(f"--count=7\n--flagfile={tmp_path / 'a.cfg'}\n--legs=3\n")
    first, second = (f"--flagfile={tmp_path / name}" for name in ("a.cfg", "b.cfg"))
    assert parse(first) == Example(names=("y",), legs=(1, 2), count=2)
    assert parse(second) == Example(names=("y",), legs=(3,), count=2)
    typed = parse("--count=3", "--legs=4", "--names=p,q", first, "--legs=5", "--names=r")
    assert typed == Example(names=("p", "q", "r"), legs=(4, 5), count=3)
    with pytest.raises(UserError, match="--file is given more than once"):
        parse("--file=a", "--file=b")


@pytest.mark.parametrize(
    ("module", "arguments", "idle"),
    [
        ("trainers.pipeline", "--generators=gbm", "--cegen.steps=5"),
        ("trainers.pipeline", "--nohedge", "--hedger.steps=5"),
        ("trainers.pipeline", "--nohedge", "--cases=call:gas"),
        ("trainers.pipeline", "--data=a.csv", "--dqn.cost=1"),
        ("trainers.pipeline", "--data=a.csv", "--rolls=monthly"),
        ("trainers.pipeline", "--candles=a.csv", "--horizon=5"),
        ("trainers.pipeline", "--candles=a.csv", "--nohedge"),
        ("trainers.pipeline", "--cases=call:gas", "--hedger.weights=2"),
        ("trainers.pipeline", "--cases=call:gas", "--hedger.underlying=oil"),
        ("trainers.pipeline", "--candles=a.csv --dqn.steps=9", "--steps=5"),
        ("tools.predict", "--model=a", "--timeout=5"),
        ("tools.serve", "--engine=embedded", "--batching"),
        ("tools.serve", "--dockerfile=a", "--rest_port=1"),
        ("tools.promote", "--model=a --rollback", "--data_rolls=monthly"),
        ("tools.promote", "--model=a --compare", "--reason=why"),
    ],
)
def test_a_flag_that_would_do_nothing_is_refused(module, arguments, idle, capsys):
    assert run_here(module, *arguments.split(), idle) == 1
    assert f"error: {idle.partition('=')[0]} would have no effect" in capsys.readouterr().err


def test_a_spread_among_the_cases_takes_the_weights():
    config = HedgerConfig(weights=(1.0, -2.0))
    assert plan._case("spread:power:gas", config).weights == (1.0, -2.0)
    assert plan._case("call:gas", config).weights == ()


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("count=2", "is not a flag"),
        ("--cuont=2", "Unknown command line flag 'cuont'"),
        ("--count=two", "--count=two"),
        ("--count=0", "at least 1"),
        ("--cost=nan", "finite"),
        ("--flagfile=absent.cfg", "does not exist"),
    ],
)
def test_mistakes_are_named(argument, message):
    with pytest.raises(UserError, match=message):
        parse(argument)


def test_a_prefixed_flag_follows_the_plain_one_unless_given():
    groups = [("", Example), ("a.", Example), ("b.", Example)]
    assert [c.count for c in flags.parse(["--count=5", "--b.count=7"], groups)] == [5, 5, 7]


def test_shipped_flagfiles_are_found_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    groups = [(f"{name}.", config) for name, config in pipeline.MODELS.items()]
    groups += [("", config) for config in pipeline.SHARED]
    assert flags.parse(["--flagfile=configs/quick.cfg"], groups) != flags.parse([], groups)


@pytest.mark.parametrize("name", ["../up", "a/b", ".hidden", "a b", 'a"'])
def test_a_model_name_cannot_leave_its_folder(name):
    with pytest.raises(UserError, match="--name"):
        RunConfig(name=name)


def test_a_keyword_among_paths_is_saved_as_it_is(tmp_path, monkeypatch):
    @dataclasses.dataclass(frozen=True, kw_only=True)
    class Files(Config):
        files: tuple[str, ...] = setting((), "Files.", path=True, keywords=("demo",))

    monkeypatch.chdir(tmp_path)
    saved = flags.saved_values([Files(files=("demo", "gas.csv"))])
    assert saved == {"files": ("demo", str(tmp_path / "gas.csv"))}
