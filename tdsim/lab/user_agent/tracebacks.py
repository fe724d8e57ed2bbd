"""Says where in the user's code something went wrong. Calls inside tdsim are left out."""

import inspect
import linecache
import numbers
import reprlib
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import FrameType

from tdsim.lab.user_agent.agent import AgentError, Source

Place = tuple[FrameType, int]  # and its line

_MOST_CALLS, _MOST_VALUES, _LONGEST = 4, 10, 500
_PACKAGE = Path(__file__).parents[2]


def agent_error(source: Source, error: BaseException, step: int) -> AgentError:
    """`step` is 0 if the run has not begun."""
    if isinstance(error, SyntaxError) and error.filename == source.path:
        where = f", line {error.lineno}" if error.lineno else ""
        line = f"\n    {error.text.strip()[:_LONGEST]}" if error.text else ""
        return AgentError(f"{source.name}{where}: {type(error).__name__}: {error.msg}{line}")
    what = traceback.format_exception_only(error)[-1].strip()[:_LONGEST]
    if isinstance(error, SystemExit):
        what = f"It called sys.exit({'' if error.code is None else reprlib.repr(error.code)})."
    return located(source, what, traceback.walk_tb(error.__traceback__), step)


def halted(source: Source, what: str, frame: FrameType, step: int) -> AgentError:
    """The error for code that is stopped while it runs."""
    return located(source, what, reversed(list(traceback.walk_stack(frame))), step)


def located(source: Source, what: str, places: Iterable[Place], step: int) -> AgentError:
    """`places` are outermost first."""
    when = f", at step {step:,}" if step else ""
    theirs = [place for place in places if _is_user_code(source, place[0])]
    if not theirs:
        return AgentError(f"{source.name}{when}: {what}", step or None)
    *callers, last = theirs[-_MOST_CALLS:]
    lines = [f"{_name_of(last)}{when}: {what}", _text_of(last), _values_in(last[0])]
    lines += [f"Called from {_name_of(place)}:\n{_text_of(place)}" for place in reversed(callers)]
    return AgentError("\n".join(filter(str.strip, lines)), step or None)


def is_within(source: Source, frame: FrameType) -> bool:
    """Whether their code is running, or something that it called."""
    return any(_is_user_code(source, each) for each, _ in traceback.walk_stack(frame))


def _is_user_code(source: Source, frame: FrameType) -> bool:
    """Whether the frame is in the agent's folder. For a class, whether it is in the module of it or of a base class."""
    if source.given:
        return frame.f_globals.get("__name__") in {kind.__module__ for kind in inspect.getmro(source.given)}
    path = Path(frame.f_code.co_filename)
    return path.parent == Path(source.path).parent and _PACKAGE not in path.parents


def _name_of(place: Place) -> str:
    code = place[0].f_code
    line = f"{Path(code.co_filename).name}, line {place[1]}"
    return line if code.co_name == "<module>" else f"{line}, in {code.co_name}"


def _text_of(place: Place) -> str:
    return "    " + linecache.getline(place[0].f_code.co_filename, place[1] or 0).strip()[:_LONGEST]


def _values_in(frame: FrameType) -> str:
    local = () if frame.f_code.co_name == "<module>" else list(frame.f_locals.items())
    plain = [f"{name} = {_shown(value)}" for name, value in local if value is None or isinstance(value, numbers.Real)]
    return f"where {', '.join(plain[:_MOST_VALUES])}" if plain else ""


def _shown(value: object) -> str:
    if isinstance(value, numbers.Integral) and abs(int(value)) > 10**18:
        return "a huge number"
    return f"{value:.6g}" if isinstance(value, float) else str(value)
