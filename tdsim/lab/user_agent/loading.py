"""The only place where a user's code is loaded. Nothing that reads an experiment or a saved run calls it."""

import os
from itertools import count
from pathlib import Path

from tdsim.errors import TdsimError
from tdsim.files.disk import read_text
from tdsim.lab.user_agent.agent import Source, UserAgent

GivenAgent = str | os.PathLike[str] | type | UserAgent

_loadings = count()


def load_agent(given: GivenAgent, apart: bool = False) -> UserAgent:
    """The agent of a class or of a file. The file is run. With `apart`, it only ever runs in a child process."""
    if isinstance(given, UserAgent):
        return given
    source = source_of(given, apart)
    if not source.apart:
        from tdsim.lab.user_agent.code import described

        return described(source)
    from tdsim.lab.user_agent.child import supervised, supervisor
    from tdsim.lab.user_agent.requests import DESCRIBE, Request

    with supervised():
        agent: UserAgent = supervisor().child_for(source).ask(Request(0, DESCRIBE, (source,))).result
    return agent


def source_of(given: object, apart: bool) -> Source:
    if isinstance(given, type):
        return Source(given=given)
    if not isinstance(given, str | os.PathLike):
        raise TdsimError(f"An agent is a Python file or a class, not {given!r:.60}.", ("agent",))
    path = Path(given).expanduser()
    if path.suffix.lower() != ".py":
        raise TdsimError(f"{path}: an agent is a Python file, whose name ends in .py.", ("agent",))
    return Source(str(path.absolute()), read_text(path), None, apart, next(_loadings))
