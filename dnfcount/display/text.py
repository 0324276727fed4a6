"""Numbers and users' own text, made fit to print."""

from decimal import ROUND_HALF_EVEN, Decimal

from dnfcount.model.magnitudes import all_digits, rounded

_LONGEST_BITS = 332_193  # 10**100_000 has this many


def visible(text: str) -> str:
    """With control characters and undecodable bytes spelled out, so it stays one inert line."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def is_long(value: int) -> bool:
    """Whether it has more than 100,000 digits."""
    bits = value.bit_length()
    return bits > _LONGEST_BITS or (bits == _LONGEST_BITS and value >= 10**100_000)


def number(value: int | Decimal, in_full: bool = False, rounding: str = ROUND_HALF_EVEN) -> str:
    if isinstance(value, Decimal):
        text = str(value)  # far quicker than a format, and the same unless it has an exponent
        if "E" not in text:
            return "inf" if text == "Infinity" else text
        return f"{value:f}" if 0 <= value.adjusted() < 6 else f"{value:g}"
    if in_full or not is_long(value):
        return all_digits(value)
    return f"{rounded(value, 20, rounding):g}"


def brief(value: Decimal | int, digits: int = 4, rounding: str = ROUND_HALF_EVEN) -> str:
    return number(rounded(value, digits, rounding))


def readable(value: Decimal, digits: int | None = None, rounding: str = ROUND_HALF_EVEN) -> str:
    """For reports: a number under 0.001 reads like 7.195e-05, so that no zeros need counting."""
    value = value if digits is None else rounded(value, digits, rounding)
    if not value or not value.is_finite() or value.adjusted() >= -3:
        return number(value)
    mantissa, exponent = f"{value:e}".split("e-")
    return f"{mantissa}e-{exponent:0>2}"


def sample_count(value: Decimal) -> str:
    return f"{int(value):,}" if value < 10**12 else brief(value, 3)
