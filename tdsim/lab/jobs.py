"""The long errands that a player can be sent on. Each gives its progress as it goes, and can be dropped."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tdsim.lab.breakpoints import Hit
from tdsim.lab.course import Course
from tdsim.lab.record import Step
from tdsim.lab.run import Run
from tdsim.lab.searching import Search, hits_before


@dataclass
class Job:
    title: str
    search: Search[Any]
    deliver: Callable[[Any], None]
    moves: bool  # whether it takes the run elsewhere, rather than only looking at its past
    began: float
    progress: float = 0.0


def explained_at(course: Course, steps: int) -> Search[Step | None]:
    """Go to a step, and give its record."""
    pinned = course.checkpoints.pinned
    if not steps or (pinned and not course.proved and steps == pinned.steps):  # how that was reached is not known
        yield from course.travel(steps)
        return None
    yield from course.travel(steps - 1)
    with course.driver.unwatched():
        return course.step()


def explained_end(course: Course, episode: int) -> Search[Step | None]:
    """Go to where so many episodes have stopped, or as near to that as the run has yet been."""
    if episode > 0:
        yield from course.travel(course.furthest, episode)
    return (yield from explained_at(course, course.steps if episode > 0 else 0))


def explained_hit(run: Run) -> Search[tuple[Step | None, Hit] | None]:
    """Go back to the latest earlier step that hit a breakpoint, if any did."""
    for hit in (yield from hits_before(run.course, run.breakpoints, run.steps - 1, 1)):
        return (yield from explained_at(run.course, hit.step)), hit
    return None
