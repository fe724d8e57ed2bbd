"""What a user did to a run. With the experiment, the log of these decides the run entirely."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Changed:
    """Settings took new values after `steps` steps."""

    steps: int
    settings: Mapping[str, Any]


@dataclass(frozen=True)
class Forced:
    """The step after `steps` steps had its action, or the next one, chosen for it."""

    steps: int
    action: int | None
    next_action: int | None


Intervention = Changed | Forced
