"""The commands that set up learners side by side."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from tdsim.gui.document.document import Document
from tdsim.gui.document.link import RunLink
from tdsim.gui.widgets.actions import Commands, action, choice_menu
from tdsim.lab.comparing.arms import applied, arm_of, plan_for, with_plan
from tdsim.lab.experiment.experiment import MOST_LEARNERS, Experiment
from tdsim.lab.playback.labels import learner_labels

_NEXT_METHODS = ("sarsa", "q-learning", "expected-sarsa", "double-q", "dyna-q")
# All but Monte Carlo are SARSA, so that they differ in nothing else.
_ALONG_ONE_PATH: tuple[dict[str, object], ...] = (
    {},
    {"n": 3},
    {"method": "incremental-mc"},
    {"replay": 200, "replay_order": "backward"},
)


class LearnerCommands(QObject):
    comparison_wanted = Signal()
    action_values_wanted = Signal()

    def __init__(self, parent: QWidget, document: Document, link: RunLink, show_run: Callable[[], object]) -> None:
        super().__init__(parent)
        self._document, self._link, self._show_run = document, link, show_run
        self._add = action(self, "add_learner", "&Add a Learner", self.add, "Ctrl+T")
        self._remove = action(self, "remove_learner", "&Remove This Learner", self._remove_selected)
        self.next = action(self, "next_learner", "&Next Learner", self._select_next, "Ctrl+]")
        self.compare = action(self, "compare_learners", "&Compare Over Many Seeds", self._compare)
        paces = {"episode": "By &Episode", "step": "By &Step"}
        self._pace = choice_menu(parent, "pace", "&Keep Pace", paces, self._set_pace)
        one_path = action(self, "one_path", "&One Path, Several Learners", self._one_path, "Ctrl+L")
        self.commands: Commands = {
            "Learners": [self._add, self._remove, self.next, self._pace, None, one_path, self.compare]
        }
        for signal in (document.changed, document.opened):
            signal.connect(self._refresh)
        self._refresh()

    def add(self) -> None:
        """It has the selected learner's settings, with a method that is not on show yet."""
        workspace = self._document.workspace
        used = {learner.timeline.latest.method.name for learner in workspace.learners}
        method = next(name for name in _NEXT_METHODS if name not in used)
        self._show_run()
        self._link.apply(lambda _: workspace.add_learner(applied(workspace.timeline.latest, {"method": method})[0]))

    def watch(self, experiments: Sequence[Experiment]) -> None:
        """These take the place of those on show. They are put in the document's world."""
        self._show_run()
        self._link.apply(lambda workspace: workspace.set_learners(experiments, "Watch side by side"))

    def _remove_selected(self) -> None:
        self._link.apply(lambda workspace: workspace.remove_learner(workspace.selected))

    def _select_next(self) -> None:
        workspace = self._document.workspace
        self._document.select((workspace.selected + 1) % len(workspace.learners))

    def _set_pace(self, pace: str) -> None:
        self._document.edit_view({"pace": pace}, "Change the pace")

    def _one_path(self) -> None:
        """Each begins with a table of zeros and α = 1, so that what it has learned is easy to read."""
        first = self._document.experiment.with_agent(None)
        kept = {name: first.settings[name] for name in ("seed", "episodes", "max_steps")}
        plain = first.without_settings().replace(method="sarsa", alpha=1, **kept)
        self.watch([plain.replace(**settings) for settings in _ALONG_ONE_PATH])
        self.action_values_wanted.emit()

    def _compare(self) -> None:
        experiments = [learner.timeline.latest for learner in self._document.workspace.learners]
        labels = learner_labels(experiments)
        arms = [{"label": label, **arm_of(each)} for label, each in zip(labels, experiments, strict=True)]
        plan = replace(plan_for(self._document.experiment), arms=arms, vary={}, settings={})
        self._document.edit(partial(with_plan, plan=plan), "Compare these learners")
        self.comparison_wanted.emit()

    def _refresh(self) -> None:
        workspace = self._document.workspace
        self._add.setEnabled(len(workspace.learners) < MOST_LEARNERS)
        for command in (self._remove, self.next, self._pace):
            command.setEnabled(len(workspace.learners) > 1)
        self._pace.actions()[0 if workspace.by_episode else 1].setChecked(True)
