"""What docs/architecture.md says about the code is true."""

import ast
import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for path in (ROOT / "tdsim").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ClassDef):
                homes[node.name.lstrip("_")].append(str(path.relative_to(ROOT)))
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


def test_the_places_to_add_things_exist():
    section = PAGE.split("## Where to add something")[1].split("\n## ")[0]
    paths = re.findall(r"`((?:cli|gui|lab|engine|worlds)/[\w/.]*)`", section)
    assert len(paths) > 10 and [path for path in paths if not (ROOT / "tdsim" / path).exists()] == []


def test_a_method_is_added_in_two_files(tmp_path):
    """The page's code is put into a copy of the package, and `added_method.py` then uses the method there."""
    part, imports, entry = re.findall(r"```py\n(.*?)```", PAGE, re.DOTALL)
    for folder in ("tdsim", "assets"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "tdsim/engine/methods/qv.py").write_text(part, encoding="utf-8")
    methods = tmp_path / "tdsim/lab/settings/methods.py"
    before, opening, after = methods.read_text(encoding="utf-8").partition("    for method in (\n")
    methods.write_text(imports + before + opening + entry + "," + after, encoding="utf-8")

    script = shutil.copy(ROOT / "tests/added_method.py", tmp_path)
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "TDSIM_CACHE_DIR": str(tmp_path / "cache")}
    done = subprocess.run(
        [sys.executable, script], cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stderr
