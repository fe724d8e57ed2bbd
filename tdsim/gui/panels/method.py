"""The method and its settings, laid out from their one declaration, and whether they are sure to converge."""

from collections.abc import Callable, Mapping
from html import escape
from itertools import groupby
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from tdsim.errors import TdsimError
from tdsim.gui.panels.agent_fields import AgentFields
from tdsim.gui.panels.schedule import ScheduleFold
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.basic import Card, Fold, column, heading, holder, label, restyle, rule, scrolling
from tdsim.gui.widgets.fields import ChoiceField, NumberField, field_for
from tdsim.lab.experiment.experiment import Experiment
from tdsim.lab.settings.declarations import SETTINGS
from tdsim.lab.settings.methods import offered_for
from tdsim.lab.settings.setting import Context
from tdsim.lab.user_agent.agent import TOLD, UserAgent

if TYPE_CHECKING:
    from tdsim.lab.analysis.convergence import Verdict

_OWN = "own"
_MORE = "More settings"
_FOLDED = ("Learn faster", "Initial values", _MORE)  # these are folded unless in use, to fit a small screen
_SELDOM_CHANGED = ("table", "exploring_starts", "max_steps", "seed", "redraw_means", "arms_mean")
_GROUP_OF = {name: _MORE if name in _SELDOM_CHANGED else setting.group for name, setting in SETTINGS.items()}


class MethodPanel(Card):
    def __init__(self, change: Callable[[Mapping[str, Any], str, bool], None]) -> None:
        """`change` is given the new settings, a title for Undo, and whether more such edits may follow at once."""
        super().__init__()
        self._change = change
        self._agent: UserAgent | None = None  # the last agent that was used. It stays in the list of methods
        self._own = AgentFields()
        self._own.edited.connect(self._edit)
        self._shown: Experiment | None = None
        self._fields = {name: field_for(setting) for name, setting in SETTINGS.items()}
        tip = "<p>A reward is multiplied by γ once for each step that it lies ahead. This is a rule of the world.</p>"
        self._discount = NumberField("learn_discount", "Discount γ", tip, 0, 1)
        self._discount.edited.connect(lambda _, value: self._edit("discount", value))
        self._folds: dict[str, Fold] = {}  # by the setting or the group that each belongs to
        self._groups: dict[str, QWidget] = {}
        self._summary, self.refusal = label(look="muted", wrap=True), label(look="problem", wrap=True)
        self.identity = label(look="box", wrap=True)  # what a script was found to be
        self.identity.setObjectName("script_identity")
        self.verdict = label(look="box", wrap=True, rich=True)
        for group, names in groupby(sorted(SETTINGS, key=_SELDOM_CHANGED.__contains__), _GROUP_OF.__getitem__):
            layout = column(spacing=5)
            for name in (name for name in names if not SETTINGS[name].under):
                layout.addWidget(self._fields[name])
                if name == "method":
                    layout.addWidget(self.identity)
                    layout.addWidget(self._summary)
                if folded := [self._fields[other.name] for other in SETTINGS.values() if other.under == name]:
                    self._folds[name] = ScheduleFold(name, folded)
                    layout.addWidget(self._folds[name])
            if not self._groups:
                layout.addWidget(self._discount)
            if group in _FOLDED:
                self._folds[group] = Fold(group.upper(), "Show or hide these settings.", layout, "heading")
                self._folds[group].toggle.setObjectName(group)
            parts = [self._folds[group]] if group in _FOLDED else [heading(group), layout]
            self._groups[group] = holder(column(*([rule(), *parts] if self._groups else parts), spacing=5))
        for field in self._fields.values():
            field.edited.connect(self._edit)
        first, *rest = self._groups.values()
        self._contents = column(first, self._own, *rest, None, spacing=6)
        self._area = scrolling(self._contents)
        self.foot = column(self.refusal, self.verdict, spacing=6)
        self.foot.setContentsMargins(10, 4, 10, 10)
        self.setLayout(column(self._area, self.foot, spacing=0))
        self.verdict.hide()
        self.identity.hide()

    def resizeEvent(self, _: QResizeEvent) -> None:
        """On a low screen the verdict scrolls with the settings, so that it does not take their room."""
        layout = self.foot if self.height() > theme.scaled(560) else self._contents
        if layout.indexOf(self.verdict) < 0:
            layout.insertWidget(1 if layout is self.foot else layout.count() - 1, self.verdict)

    def show_settings(self, experiment: Experiment) -> None:
        if experiment is not self._shown:
            self._show_settings(experiment)

    def show_identity(self, sentence: str) -> None:
        self.identity.setText(sentence)
        self.identity.setVisible(bool(sentence))

    def show_verdict(self, verdict: "Verdict | None", hidden: bool) -> None:
        """While a new one is worked out, the box keeps its place, so that the panel does not jump."""
        if verdict:
            headline = f"✓ {verdict.headline}" if verdict.guaranteed else verdict.headline
            why = f'<span style="font-size:{theme.pixels(11)}px">{escape(verdict.why)}</span>'
            self.verdict.setText(f"<b>{escape(headline)}</b><br>{why}")
            restyle(self.verdict, "good" if verdict.guaranteed else "box")
        self.verdict.setVisible(bool(self.verdict.text()) and not hidden)

    def point_at(self, name: str) -> None:
        """Bring a setting into view, and give it the focus."""
        for holding in (SETTINGS[name].under, _GROUP_OF[name]):
            if holding in self._folds:
                self._folds[holding].toggle.setChecked(True)
        if (box := self.findChild(QWidget, name)) and box.isVisible():
            self._area.ensureWidgetVisible(box)
            box.setFocus(Qt.FocusReason.TabFocusReason)

    def _edit(self, name: str, value: object) -> None:
        settings = {"agent": self._agent} if (name, value) == ("method", _OWN) else {name: value}
        is_live = name == "discount" or (name in SETTINGS and SETTINGS[name].live)
        try:
            self._change(settings, f"Change {name.replace('_', ' ')}", is_live)
        except TdsimError as error:
            if self._shown:
                self._show_settings(self._shown)
            self.refusal.setText(str(error))
            self.refusal.show()

    def _list_methods(self, experiment: Experiment) -> None:
        self._agent, chooser = experiment.agent or self._agent, self._fields["method"]
        assert isinstance(chooser, ChoiceField)
        offered = offered_for(experiment.world)
        groups = {title: {method.name: method.title for method in methods} for title, methods in offered.items()}
        chooser.show_groups(groups | ({"Your own": {_OWN: self._agent.title}} if self._agent else {}))

    def _show_settings(self, experiment: Experiment) -> None:
        self._shown = experiment
        settings = dict(experiment.settings)
        context = Context(settings, {}, experiment.world)
        shown = {name for name in settings if SETTINGS[name].matters(context)}
        self._own.show_agent(experiment)
        self._list_methods(experiment)
        if experiment.agent:
            settings["method"], shown = _OWN, (shown & {"method", *experiment.agent.taken}) - {*TOLD}
        self.refusal.hide()
        self._discount.show_value(experiment.world_in_force.discount)
        self._summary.setVisible(bool(experiment.method.summary))
        self._summary.setText(experiment.method.summary)
        for name, field in self._fields.items():
            field.setVisible(name in shown)
            if name in shown:
                field.show_value(settings[name])
                if _GROUP_OF[name] in _FOLDED and _is_in_use(name, settings, experiment.notes):
                    self._folds[_GROUP_OF[name]].toggle.setChecked(True)
        for fold in self._folds.values():
            if isinstance(fold, ScheduleFold):
                fold.show_settings({} if experiment.agent else settings)
        for group, widget in self._groups.items():
            widget.setVisible(any(_GROUP_OF[name] == group for name in shown))


def _is_in_use(name: str, settings: Mapping[str, Any], notes: str) -> bool:
    setting = SETTINGS[name]
    if settings[name] != setting.default or f"**{setting.label}**" in notes:
        return True
    is_detail = setting.live and name not in _SELDOM_CHANGED  # it is shown only when what it belongs to is in use
    return is_detail or (name, settings["method"]) == ("n", "tree-backup")  # with n = 1 that is Q-learning
