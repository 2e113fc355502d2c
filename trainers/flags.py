"""absl flags and flagfiles, made from config dataclasses."""

import dataclasses
import textwrap
import typing
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from absl import flags

from zoo.config import Config
from zoo.errors import UserError, reword

SHIPPED = Path(__file__).resolve().parent.parent
_PARSERS = {int: flags.IntegerParser(), float: flags.FloatParser(), str: flags.ArgumentParser()}

# Config classes by the prefix of their flags: "" or, in the pipeline, a model's name and a dot.
Groups = Sequence[tuple[str, type[Config]]]


class _Parser(flags.ArgumentParser):
    """Parses a field's value. Lists are CSV, so an item that holds a comma is quoted."""

    def __init__(self, hint: Any) -> None:
        self._hint = hint

    def parse(self, argument: str) -> Any:
        item, *rest = typing.get_args(self._hint) or (self._hint,)
        if rest == [Ellipsis]:
            return tuple(map(_PARSERS[item].parse, flags.ListParser().parse(argument)))
        return None if rest and argument == "" else _PARSERS[item].parse(argument)


def as_flags(text: str, prefix: str = "") -> str:
    """Words the settings that the library names as a command's flags."""
    return reword(text, lambda name, value: f"--{prefix}{name}{value}")


def parse(arguments: Sequence[str], groups: Groups) -> list[Config]:
    """Returns one config for each group.

    Fields of one name share a flag, and a prefixed field that is not given follows the plain
    flag of its name if that is. A later flagfile overrides an earlier one, and the command line
    overrides them all.
    """
    fields = {p + field.name: field for p, config in groups for field in dataclasses.fields(config)}
    parts = _split_at_flagfiles(arguments)
    given: dict[str, Any] = {}
    for part in parts:
        for lines in _read_flagfile(part) if isinstance(part, Path) else ():
            given |= _values(lines, fields, typed=False)
    typed = [argument for part in parts if isinstance(part, list) for argument in part]
    given |= _values(typed, fields, typed=True)

    def own(prefix: str, config: type[Config]) -> dict[str, Any]:
        return {
            field.name: given[name]
            for field in dataclasses.fields(config)
            for name in (field.name, prefix + field.name)
            if name in given
        }

    return [_build(prefix, config, own(prefix, config)) for prefix, config in groups]


def _values(
    arguments: Sequence[str], fields: Mapping[str, dataclasses.Field[Any]], *, typed: bool
) -> dict[str, Any]:
    """Parses the flags of the command line, if `typed`, or else of a flagfile."""
    parsed = flags.FlagValues()
    for name, field in fields.items():
        if field.type is bool:
            flags.DEFINE_bool(name, None, "-", parsed)
        else:
            flags.DEFINE_multi(
                _Parser(field.type), flags.ArgumentSerializer(), name, None, "-", parsed
            )
    try:
        leftover = parsed(["", *arguments])[1:]
    except flags.UnrecognizedFlagError as error:
        raise UserError(f"{error}. See --help.") from None
    except flags.Error as error:
        raise UserError(f"{error}. See --help for the values that it takes.") from None
    if leftover:
        raise UserError(f"{leftover[0]!r} is not a flag. Write each one as --name=value.")
    present = {name: parsed[name].value for name in fields if parsed[name].present}
    return {name: _merge(name, fields[name], values, typed) for name, values in present.items()}


def _merge(name: str, field: dataclasses.Field[Any], values: Any, typed: bool) -> Any:
    """Settles a flag that may be repeated: lists add up, and otherwise the last wins."""
    if field.type is bool:
        return values
    if isinstance(field.default, tuple):
        return sum(values, ()) if typed or field.metadata["cumulative"] else values[-1]
    # A second input is more likely meant as well as the first than in its place.
    if typed and field.metadata["path"] and "output" not in name and len(set(values)) > 1:
        raise UserError(f"--{name} is given more than once, and takes one. Run once for each.")
    return values[-1]


def _build(prefix: str, config: type[Config], values: Mapping[str, Any]) -> Config:
    try:
        return config(**values)
    except UserError as error:
        raise UserError(as_flags(str(error), prefix)) from None


def _split_at_flagfiles(arguments: Sequence[str]) -> list[list[str] | Path]:
    """Returns the flagfiles that are named, and the runs of other arguments between them."""
    parts: list[Any] = [[]]
    remaining = iter(arguments)
    for argument in remaining:
        flag, has_value, value = argument.partition("=")
        if flag in ("--flagfile", "-flagfile"):
            parts += [Path(value if has_value else next(remaining, "")).expanduser(), []]
        else:
            parts[-1].append(argument)
    return [part for part in parts if part]


def _read_flagfile(name: Path, parents: tuple[Path, ...] = ()) -> Iterator[list[str]]:
    """Yields its runs of flags, and those of the flagfiles that it names, in order."""
    # absl's own expansion reads in the locale's encoding, trips on a byte-order mark and cannot
    # find the flagfiles inside an installed package.
    path = name if name.exists() or name.parts[:1] != ("configs",) else SHIPPED / name
    if not path.is_file():
        raise UserError(f"The flagfile {str(name)!r} does not exist. Check its path.")
    if path.resolve() in parents:
        raise UserError(f"The flagfile {str(name)!r} includes itself. Remove that line.")
    try:
        lines = [line.strip() for line in path.read_text(encoding="utf-8-sig").splitlines()]
    except UnicodeDecodeError:
        raise UserError(f"The flagfile {str(name)!r} is not UTF-8. Save it as such.") from None
    kept = [line for line in lines if line and not line.startswith(("#", "//"))]
    for part in _split_at_flagfiles(kept):
        if isinstance(part, Path):
            yield from _read_flagfile(part, (*parents, path.resolve()))
        else:
            yield part


def names(*configs: type[Config] | Config, prefix: str = "") -> set[str]:
    return {prefix + field.name for config in configs for field in dataclasses.fields(config)}


def help_text(groups: Groups) -> str:
    """Lists each flag once, with its default."""
    entries: dict[str, str] = {}
    for prefix, config in groups:
        for field in dataclasses.fields(config):
            text = as_flags(field.metadata["help"])
            if choices := field.metadata["choices"]:
                text += f" One of: {', '.join(filter(None, choices))}."
            body = textwrap.fill(text, 96, initial_indent=" " * 6, subsequent_indent=" " * 6)
            name = prefix + field.name
            entries.setdefault(name, f"  --{name}={_serialise(field.default)}\n{body}")
    flagfile = "  --flagfile=FILE\n      Read flags, one a line. The command line wins."
    return "\n".join([*entries.values(), flagfile])


def saved_values(configs: Sequence[Config]) -> dict[str, Any]:
    """Returns each flag's value, with paths in a form that holds from any working folder."""
    return {
        field.name: _portable(getattr(config, field.name), field)
        for config in configs
        for field in dataclasses.fields(config)
    }


def to_flagfile(configs: Sequence[Config], prefix: str = "") -> str:
    """Returns a flagfile that gives these configs again."""
    lines = [f"--{prefix}{name}={_serialise(v)}" for name, v in saved_values(configs).items()]
    for line in lines:
        if len(line.splitlines()) > 1:
            raise UserError(f"{line!r} holds a line break. Rename what it refers to.")
    return "".join(f"{line}\n" for line in lines)


def _portable(value: Any, field: dataclasses.Field[Any]) -> Any:
    if isinstance(value, tuple):
        return tuple(_portable(item, field) for item in value)
    is_path = field.metadata["path"] and value and value not in field.metadata["keywords"]
    return str(Path(value).expanduser().absolute()) if is_path else value


def _serialise(value: Any) -> str:
    if isinstance(value, tuple):
        return flags.CsvListSerializer(",").serialize(list(map(str, value))) if value else ""
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)
