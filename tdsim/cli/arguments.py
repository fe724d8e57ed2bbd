"""What the commands share: their parser, the SOURCE, and a flag for each setting."""

import argparse
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from tdsim.errors import TdsimError, suggestion
from tdsim.lab.experiment import Experiment, load, path_of
from tdsim.lab.settings import SETTINGS
from tdsim.worlds import checks

_SOURCE = "a preset's or a lesson's name (see `tdsim list`), a file, or gym:ID"


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str) -> None:
        super().__init__(
            prog, description=description, allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter
        )
        self._flags = ["--help"]

    def add_flag(self, flag: str, **how: Any) -> None:
        self._flags.append(flag)
        self.add_argument(flag, **how)

    def add_source(self, default: str | None = None) -> None:
        """With the flags that `experiment_of` reads. Add a command's own flags first, so that they head its help."""
        self.usage = f"%(prog)s {'[SOURCE]' if default else 'SOURCE'} [flags]"
        self.add_argument("source", metavar="SOURCE", nargs="?" if default else None, default=default, help=_SOURCE)
        for setting in SETTINGS.values():
            self.add_flag(
                setting.flag,
                metavar="NAME" if setting.choices else "N",
                type=typed(setting.check),
                help=f"{setting.help} Takes {setting.values}.",
            )
        self.add_flag(
            "--discount",
            metavar="N",
            type=typed(partial(checks.number, ("discount",), low=0, high=1)),
            help="γ, in place of the world's own. Takes 0 to 1.",
        )
        self.add_flag(
            "--numbers", choices=("walls", "rewards", "exits"), help="What the numbers in a map of numbers mean."
        )

    def read(self, argv: Sequence[str]) -> argparse.Namespace:
        options, extra = self.parse_known_args(argv)
        if flags := [word.partition("=")[0] for word in extra if word.startswith("-")]:
            raise TdsimError(f"`{self.prog}` has no flag {flags[0]}. {suggestion(flags[0], self._flags)}")
        if extra:
            self.error(f"{extra[0]!r} was not expected")
        return options

    def error(self, message: str) -> NoReturn:
        raise TdsimError(f"{message.rstrip('.')}. See `{self.prog} --help`.")


def experiment_of(options: argparse.Namespace) -> Experiment:
    given = vars(options)
    names = (*SETTINGS, "discount", "numbers")
    return load(options.source, **{name: given[name] for name in names if given[name] is not None})


def check_output(path: Path, source: str) -> None:
    """Find out now, rather than after a long run."""
    if path.is_dir():
        raise TdsimError(f"{path}: this is a folder. Give a file's name.")
    if not path.resolve().parent.is_dir():
        raise TdsimError(f"{path}: there is no folder {path.parent}. Create it first.")
    if path.exists() and path.samefile(path_of(source)):
        raise TdsimError(f"{path}: this is the experiment itself. Give another name.")


def typed(check: Callable[[object], Any]) -> Callable[[str], Any]:
    def convert(word: str) -> Any:
        value: object = word
        for kind in (float, int):
            with suppress(ValueError):
                value = kind(word)
        try:
            return check(value)
        except TdsimError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert
