"""Numbers and names, as the window and the command line write them."""


def number(value: float, digits: int = 4) -> str:
    """Rounded to significant digits, with a true minus sign, and no exponent for everyday sizes."""
    value += 0.0  # −0 is 0
    text = f"{value:.0f}" if 10**digits - 0.5 <= abs(value) < 1e6 else f"{value:.{digits}g}"
    return text.replace("e-0", "e-").replace("e+0", "e").replace("e+", "e").replace("-", "−")


def signed(value: float, digits: int = 4) -> str:
    return ("+" if value > 0 else "") + number(value, digits)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
