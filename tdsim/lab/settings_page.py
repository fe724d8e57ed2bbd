"""The manual's page of settings, made from their declaration. Run as a program, it prints the page."""

from tdsim.lab.settings import SETTINGS

_HEAD = """# Settings

Each is a key of the [experiment file](files.md), a keyword in Python and a flag
(`max_steps` is `--max-steps`). Those marked *live* can change in mid-run.
"""


def page() -> str:
    lines = [_HEAD]
    for table in ("agent", "run"):
        lines += [f"## `[{table}]`", "", "| key | values | default | meaning |", "|---|---|---|---|"]
        for setting in SETTINGS.values():
            if setting.table == table:
                meaning = setting.help + " *Live.*" * setting.live
                lines.append(f"| `{setting.name}` | {setting.values} | {setting.default} | {meaning} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    print(page(), end="")
