"""Makes Qt's SVG look the same in other programs."""

import re
from xml.etree import ElementTree

import numpy as np

from tdsim.worlds.mdp import Floats

_SVG = "http://www.w3.org/2000/svg"
_POINT = re.compile(r"([-+.\de]+),([-+.\de]+)")
_CONTROLS = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")  # which XML cannot hold


def portable(content: bytes, family: str) -> bytes:
    """`family` is the font that the text was laid out in."""
    ElementTree.register_namespace("", _SVG)
    root = ElementTree.fromstring(_CONTROLS.sub(b" ", content))
    for parent in root.iter():
        parent[:] = [child for child in parent if len(child) or child.tag != f"{{{_SVG}}}g"]
        if "font-family" in parent.attrib:  # Qt's name for the system's font means nothing elsewhere
            parent.set("font-family", f"'{family}', sans-serif")
        if matrix := re.fullmatch(r"matrix\((.*)\)", parent.get("transform", "")):
            _unscale_lines(parent, np.array(matrix[1].split(","), float).reshape(3, 2))
    written: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    return written


def _unscale_lines(group: ElementTree.Element, matrix: Floats) -> None:
    """A curve is given in its data's units, with a request not to scale its width. Many programs ignore that."""

    def mapped(point: re.Match[str]) -> str:
        x, y = np.array([float(point[1]), float(point[2]), 1]) @ matrix
        return f"{x:.2f},{y:.2f}"

    if all(
        child.get("vector-effect") == "non-scaling-stroke" and child.attrib.keys() & {"d", "points"} for child in group
    ):
        del group.attrib["transform"]
        for child in group:
            name = "d" if "d" in child.attrib else "points"
            child.set(name, _POINT.sub(mapped, child.attrib[name]))
