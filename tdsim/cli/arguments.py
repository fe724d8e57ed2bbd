"""The commands and their flags."""

import argparse
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from tdsim.cli import commands
from tdsim.errors import TdsimError, suggestion
from tdsim.lab.settings import SETTINGS
from tdsim.worlds import checks

_SOURCE = "a preset's name (see `tdsim list`) or an experiment file"
_COMMANDS = """commands:
  tdsim [SOURCE]      open the window
  tdsim run SOURCE    train, then print the arrows, the values and a summary
  tdsim list          list the presets and the methods

`tdsim run --help` has more."""


class _Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str, command: Callable[..., int], epilog: str = "") -> None:
        super().__init__(
            prog,
            usage=None if command is commands.list_all else "%(prog)s [SOURCE] [flags]",
            description=description,
            epilog=epilog,
            allow_abbrev=False,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        self.set_defaults(command=command)
        self.flags: list[str] = []

    def add_flag(self, flag: str, **how: Any) -> None:
        self.flags.append(flag)
        self.add_argument(flag, **how)

    def error(self, message: str) -> NoReturn:
        raise TdsimError(f"{message.rstrip('.')}. See `{self.prog} --help`.")


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """The flags, with `command` to call with them and `settings` to give to `load`."""
    parsers = {"run": _run_parser, "list": _list_parser}
    named = bool(argv) and argv[0] in parsers
    parser = parsers[argv[0]]() if named else _window_parser()
    options, extra = parser.parse_known_args(argv[named:])
    if flags := [word.partition("=")[0] for word in extra if word.startswith("-")]:
        hint = suggestion(flags[0], parser.flags or ["--help"])
        raise TdsimError(f"`{parser.prog}` has no flag {flags[0]}. {hint}")
    if extra and not named:
        raise TdsimError(f"There is no command {options.source!r}. {suggestion(options.source, parsers)}")
    if extra:
        parser.error(f"{extra[0]!r} was not expected")
    given = vars(options)
    options.settings = {name: given[name] for name in (*SETTINGS, "discount") if given.get(name) is not None}
    return options


def _window_parser() -> _Parser:
    description = "A simulator for tabular reinforcement learning.\n\n" + _COMMANDS
    parser = _Parser("tdsim", description, commands.open_window)
    parser.add_argument("source", metavar="SOURCE", nargs="?", default="cliff", help=_SOURCE)
    parser.add_flag(
        "--version", dest="command", action="store_const", const=commands.version, help="print it"
    )
    _add_settings(parser)
    return parser


def _list_parser() -> _Parser:
    return _Parser("tdsim list", "List the presets and the methods.", commands.list_all)


def _run_parser() -> _Parser:
    parser = _Parser("tdsim run", "Train, then print the arrows, the values and a summary.", commands.run)
    parser.add_argument("source", metavar="SOURCE", help=_SOURCE)
    parser.add_flag(
        "--steps",
        metavar="N",
        type=_typed(partial(checks.whole, ("steps",), low=0, high=10**18)),
        help="Run this many steps, whatever the file's budget of episodes.",
    )
    parser.add_flag("--json", action="store_true", help="Print steps, episodes, returns, q and v as JSON.")
    parser.add_flag("--csv", metavar="FILE", type=Path, help="Write each episode's return and length.")
    parser.add_flag("--plot", metavar="FILE", type=Path, help="Draw the values and curves as a PNG file.")
    _add_settings(parser)
    return parser


def _add_settings(parser: _Parser) -> None:
    for setting in SETTINGS.values():
        parser.add_flag(
            setting.flag,
            metavar="NAME" if setting.choices else "N",
            type=_typed(setting.check),
            help=f"{setting.help} Takes {setting.values}.",
        )
    parser.add_flag(
        "--discount",
        metavar="N",
        type=_typed(partial(checks.number, ("discount",), low=0, high=1)),
        help="γ, in place of the world's own. Takes 0 to 1.",
    )


def _typed(check: Callable[[object], Any]) -> Callable[[str], Any]:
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
