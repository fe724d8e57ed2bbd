"""Agents' files, made from the starter."""

from tdsim.files.assets import ASSETS

STARTER = (ASSETS / "own" / "starter.py").read_text(encoding="utf-8")
FIRST = "        next_value = 0.0 if terminated else self.best_value(next_state)\n"
LINE = STARTER[: STARTER.index(FIRST)].count("\n") + 2  # of the first that is put in


def starter_with(path, *lines, swap=("", ""), after=""):
    """`self.made` counts the steps, and the lines come next."""
    counting = "self.made = getattr(self, 'made', 0) + 1"
    assert swap[0] in STARTER
    text = STARTER.replace(FIRST, "".join(f"        {line}\n" for line in (counting, *lines)) + FIRST)
    path.write_text(text.replace(*swap) + after, encoding="utf-8")
    return path
