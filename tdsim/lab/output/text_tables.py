"""Tables for a report or a slide, as LaTeX or Markdown."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tdsim.errors import TdsimError
from tdsim.files.disk import write_text
from tdsim.lab.wording import column_format

if TYPE_CHECKING:  # these are slow to import
    from tdsim.lab.comparing.summary import Summary
    from tdsim.lab.run.csv_tables import Learned

TABLE_KINDS = {"tex": "LaTeX table", "md": "Markdown table"}
_MOST_CELLS = 20_000
_GREEK = "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau"
_MATH = dict(zip("αβγδεζηθικλμνξπρστ", _GREEK.split(), strict=True))
_MATH |= {"υ": "upsilon", "φ": "phi", "χ": "chi", "ψ": "psi", "ω": "omega", "Δ": "Delta", "Σ": "Sigma"}
_MATH |= {"±": "pm", "×": "times", "≤": "leq", "≥": "geq", "∞": "infty", "→": "rightarrow", "←": "leftarrow"}
_MATH |= {"↑": "uparrow", "↓": "downarrow"}
_LATEX = str.maketrans(
    {character: rf"\ensuremath{{\{name}}}" for character, name in _MATH.items()}
    | {character: rf"\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*`"}  # after \\, LaTeX would read [ or * as an option
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "−": r"\ensuremath{-}", "′": r"\ensuremath{'}"}
)


class TextTable(NamedTuple):
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: range  # the columns that hold numbers. Every other cell is text, and is escaped.


def summary_table(summary: "Summary") -> TextTable:
    from tdsim.lab.comparing.summary import HEADINGS

    return TextTable(summary.title, HEADINGS, [row.cells for row in summary.rows], range(1, 4))


def values_table(run: "Learned", title: str) -> TextTable:
    """A row for each state in which the agent can act: the Q of each action, if Q is learned, and then V."""
    world, mdp = run.experiment.world, run.experiment.mdp
    states, actions = np.flatnonzero(mdp.choices).tolist(), () if run.experiment.learns_v else world.actions
    if (count := len(states) * (len(actions) + 1)) > _MOST_CELLS:
        raise TdsimError(f"This table has {count:,} values, and the limit is {_MOST_CELLS:,}. Export it as CSV.")
    values = np.column_stack([run.q[states, : len(actions)], run.v[states]])
    written = column_format(float(np.abs(values[np.isfinite(values)]).max(initial=0)))
    rows = [[world.name_of(state), *map(written, row)] for state, row in zip(states, values.tolist(), strict=True)]
    headings = ["State", *(f"Q({action})" for action in actions), "V"]
    return TextTable(title, headings, rows, range(1, len(headings)))


def as_latex(table: TextTable) -> str:
    """A `tabular` that needs no package. The title is a comment, to be used as the caption."""

    def text(cell: str) -> str:
        return re.sub("-(?=-)", "-{}", _on_one_line(cell).translate(_LATEX))  # two hyphens would become a dash

    def figure(cell: str) -> str:
        formula = cell.replace("−", "-").replace("±", r"\pm").replace(",", "{,}").replace("inf", r"\infty")
        return "$" + re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", formula) + "$" if cell else ""

    lines = [[figure(cell) if at in table.numeric else text(cell) for at, cell in enumerate(row)] for row in table.rows]
    head, *body = (" & ".join(cells) + r" \\" for cells in [list(map(text, table.headings)), *lines])
    columns = "".join("r" if at in table.numeric else "l" for at in range(len(table.headings)))
    begin = f"% {text(table.title)}", rf"\begin{{tabular}}{{{columns}}}"
    return "\n".join([*begin, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}", ""])


def as_markdown(table: TextTable) -> str:
    """A table in GitHub's Markdown, under its title."""

    def text(cell: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~$^@]", r"\\\g<0>", _on_one_line(cell))

    head, *body = ([text(cell) for cell in row] for row in [table.headings, *table.rows])
    alignments = ["---:" if at in table.numeric else ":---" for at in range(len(head))]
    lines = (f"| {' | '.join(cells)} |" for cells in [head, alignments, *body])
    return "\n".join([f"**{text(table.title)}**", "", *lines, ""])


def format_of(path: Path) -> Callable[[TextTable], str]:
    if (write := {".tex": as_latex, ".md": as_markdown}.get(path.suffix.lower())) is None:
        raise TdsimError(f"{path}: tables are written as LaTeX or Markdown. End the name with .tex or .md.")
    return write


def save_table(table: TextTable, path: Path) -> None:
    write_text(path, format_of(path)(table))


def _on_one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text).strip()
