"""The icons that a tile or the agent can be given. They change only how a world looks."""

from tdsim.worlds import checks

# The name in an experiment file, and the name of its glyph in the Material Design font.
ICONS = {
    "alert": "alert",
    "apple": "food-apple",
    "battery": "battery-charging",
    "bee": "bee",
    "bicycle": "bike",
    "boat": "ferry",
    "bomb": "bomb",
    "box": "package-variant-closed",
    "bridge": "bridge",
    "can": "trash-can",
    "car": "car",
    "carrot": "carrot",
    "cat": "cat",
    "cheese": "cheese",
    "coins": "circle-multiple",
    "diamond": "diamond-stone",
    "dog": "dog",
    "door": "door",
    "fire": "fire",
    "fish": "fish",
    "flag": "flag",
    "fuel": "gas-station",
    "ghost": "ghost",
    "gift": "gift",
    "heart": "heart",
    "home": "home",
    "key": "key-variant",
    "lightning": "lightning-bolt",
    "lock": "lock",
    "mountain": "image-filter-hdr",
    "mouse": "rodent",
    "penguin": "penguin",
    "person": "walk",
    "plane": "airplane",
    "rabbit": "rabbit",
    "robot": "robot",
    "rocket": "rocket-launch",
    "skull": "skull",
    "snow": "snowflake",
    "socket": "power-socket-us",
    "stairs": "stairs",
    "star": "star",
    "taxi": "taxi",
    "treasure": "treasure-chest",
    "tree": "pine-tree",
    "trophy": "trophy",
    "truck": "truck",
    "water": "water",
    "wind": "weather-windy",
}


def checked_icon(key: checks.Key, name: object) -> str:
    """An empty name means the default look."""
    return "" if name == "" else checks.choice(key, name, ICONS)
