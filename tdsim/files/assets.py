"""The files that come with tdsim."""

from pathlib import Path

from tdsim.files.disk import read_text
from tdsim.files.experiment_file import title_of

_PACKAGE = Path(__file__).parent.parent
# A wheel has them inside the package, and a checkout beside it.
ASSETS = _PACKAGE / "assets" if (_PACKAGE / "assets").is_dir() else _PACKAGE.parent / "assets"


def presets() -> dict[str, Path]:
    return dict(sorted((path.stem, path) for path in (ASSETS / "presets").glob("*.toml")))


def lessons() -> dict[str, Path]:
    """In teaching order. The file 05-cliff.toml is lesson-5."""
    paths = sorted((ASSETS / "lessons").glob("*.toml"))
    return {f"lesson-{int(path.stem.partition('-')[0])}": path for path in paths}


def preset_titles() -> dict[str, str]:
    return _titles(presets())


def lesson_titles() -> dict[str, str]:
    return _titles(lessons())


def _titles(paths: dict[str, Path]) -> dict[str, str]:
    return {name: title_of(read_text(path)) for name, path in paths.items()}
