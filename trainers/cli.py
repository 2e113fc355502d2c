"""What every command does around its own job: flags, `--help` and one-line errors.

Nothing here imports TensorFlow, so that help and mistakes are answered at once.
"""

import os
import sys
from collections.abc import Callable, Collection

from trainers import flags
from trainers.runtime import ThreadsConfig, one_thread_an_op, pin_threads, silence_tensorflow
from zoo.config import Config
from zoo.errors import UserError


def run(main: Callable[..., int | None], *configs: type[Config] | tuple[str, type[Config]]) -> None:
    """Parses the command line into `configs` and calls `main` with them, in that order.

    `--help` shows the docstring of the command's module. `main` may return an exit code.
    """
    groups = [config if isinstance(config, tuple) else ("", config) for config in configs]
    if {"--help", "-help", "-h", "--helpfull", "--helpshort"} & set(sys.argv[1:]):
        print(f"{sys.modules['__main__'].__doc__}\n\nFlags:\n{flags.help_text(groups)}")
        return
    silence_tensorflow()
    try:
        parsed = flags.parse(sys.argv[1:], groups)
        one_thread_an_op()
        for config in parsed:
            if isinstance(config, ThreadsConfig):
                pin_threads(config.threads)
        code = main(*parsed)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has gone, as with `| head`; Python would complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 141
    except (UserError, OSError) as error:
        say(f"error: {describe(error)}")
        code = 1
    except KeyboardInterrupt:
        say("Interrupted.")
        code = 130
    sys.exit(code)


def refuse_flags(names: Collection[str], reason: str) -> None:
    """Stops if the command line holds one of these flags, which would have no effect.

    A flagfile may hold them, since one file serves many runs.
    """
    for argument in sys.argv[1:]:
        name = argument.partition("=")[0].lstrip("-")
        if argument.startswith("-") and (name in names or name.removeprefix("no") in names):
            raise UserError(f"--{name} would have no effect: {reason}. Leave it out.")


def describe(error: BaseException) -> str:
    """Puts an error on one line."""
    if isinstance(error, OSError) and error.strerror:
        where = f": {error.filename}" if error.filename else ""
        return f"{error.strerror}{where}. Check the path, its permissions and the free space."
    return flags.as_flags(" ".join(str(error).split()))


def say(*lines: str) -> None:
    """Tells the user something on standard error, which leaves standard output to results."""
    for line in lines:
        print(line, file=sys.stderr, flush=True)
