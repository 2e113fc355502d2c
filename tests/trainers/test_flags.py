import dataclasses

import pytest

from tests.support import ROOT
from trainers import flags, pipeline
from trainers.runs import RunConfig
from zoo.config import Config, setting
from zoo.errors import UserError


@dataclasses.dataclass(frozen=True, kw_only=True)
class Example(Config):
    count: int = setting(1, "A count.", minimum=1)
    cost: float | None = setting(None, "A cost.")
    names: tuple[str, ...] = setting(("a",), "Names.")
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
