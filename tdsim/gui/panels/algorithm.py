"""The method and its settings, laid out from their one declaration."""

from itertools import groupby

from tdsim.gui.document import Document
from tdsim.gui.fields import ChoiceField, Field, NumberField
from tdsim.gui.widgets import Card, column, heading, label, rule, scrolling
from tdsim.lab.setting import Setting
from tdsim.lab.settings import SETTINGS


class AlgorithmPanel(Card):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._fields: dict[str, Field] = {}
        self._summary = label(look="muted", wrap=True)
        layout = column()
        for group, settings in groupby(SETTINGS.values(), lambda setting: setting.group):
            if self._fields:
                layout.addSpacing(4)
                layout.addWidget(rule())
                layout.addSpacing(4)
            layout.addWidget(heading(group))
            for setting in settings:
                self._fields[setting.name] = field = _field_for(setting)
                field.edited.connect(self._edit)
                layout.addWidget(field)
                if setting.name == "method":
                    layout.addWidget(self._summary)
        layout.addStretch()
        self.setLayout(column(scrolling(layout)))
        document.changed.connect(self._refresh)
        document.opened.connect(self._refresh)
        self._refresh()

    def _edit(self, name: str, value: object) -> None:
        experiment = self._document.experiment.replace(**{name: value})
        self._document.edit(experiment, f"Change {name.replace('_', ' ')}", continuous=SETTINGS[name].live)

    def _refresh(self) -> None:
        experiment = self._document.experiment
        self._summary.setText(experiment.method.summary)
        for name, value in experiment.settings.items():
            self._fields[name].show_value(value)


def _field_for(setting: Setting) -> Field:
    tip = f"{setting.help}\n" + ("It can be changed in mid-run." if setting.live else "A change starts a new run.")
    if setting.choices:
        return ChoiceField(setting.name, setting.label, tip, setting.choices, labelled=setting.label != setting.group)
    whole = isinstance(setting.default, int)
    field = NumberField(setting.name, setting.label, tip, setting.low, setting.high, whole)
    field.box.setSpecialValueText(setting.zero)
    return field
