"""What passes between a driver and the host of its agent."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

from tdsim.lab.user_agent.agent import Source

DESCRIBE, START = "describe", "start"


class Request(NamedTuple):
    host: int
    name: str  # one of the two above, or a method of `Host`
    arguments: tuple[Any, ...] = ()
    quiet: bool = False  # whether what the agent prints has been seen before
    watched: tuple[tuple[Any, ...], bool] | None = None  # for `set_breakpoints`, if that has changed
    dropped: tuple[int, ...] = ()  # hosts that are no longer wanted


class Reply(NamedTuple):
    result: Any
    arrays: Mapping[str, NDArray[Any]] | None = None
    random_state: Mapping[str, Any] | None = None
    hits: Sequence[Any] = ()  # of breakpoints


class Stop(NamedTuple):
    """Tells the child process to report which line the agent is running, and then to end."""

    source: Source
    why: str
