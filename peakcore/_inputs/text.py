"""Text as categories: which spellings are one value, and which columns only look like text.

Nothing here converts a value. A column that was read wrongly is refused, with the likely cause.
"""

import re
import unicodedata
from collections.abc import Collection, Hashable, Iterable
from typing import Any

# Up to this many values, "$5" and "$10" may well be categories, and "Male" and "male" are not two.
FEW_LEVELS = 20
NEARLY_ALL = 0.9
WAY_OUT = "make the column categorical, or name it in Gower's kinds, if its values are categories"

_NUMBER = r"[-+−]?(?:\d{1,3}(?:[,.'\u2019\s]\d{2,3})*[,.'\u2019\s]\d{3}|\d+)(?:[.,]\d+)?"
_SIGN = r"[A-Z]{0,2}[$¢£¤¥\u20a0-\u20cf]"
AMOUNT = re.compile(rf"\(?[-+−]?(?:{_SIGN}\s?)?{_NUMBER}(?:\s?{_SIGN})?\)?")
MEASUREMENT = re.compile(rf"{_NUMBER}\s?([^\d\s+\-.,][^\d]{{0,15}}[23]?)")
_YEAR, _MONTH, _DAY = r"(?:1[5-9]|2[01])\d\d", r"(?:0?[1-9]|1[0-2])", r"(?:0?[1-9]|[12]\d|3[01])"
DATE = re.compile(
    rf"(?:{_YEAR}[-/.]{_MONTH}(?:[-/.]{_DAY})?|{_DAY}([-/.]){_DAY}\1(?:{_YEAR}|\d\d))"
    r"(?:[T ,]+\d\d?:\d\d.*)?"
)
SEPARATORS = {";": "semicolons", "\t": "tabs", "|": "bars", ",": "commas", " ": "spaces"}


def spelling(level: Any) -> Hashable:
    """Without outer spaces, and in one Unicode form. Blank text is a gap, and gives None."""
    if not isinstance(level, str):
        return level
    return unicodedata.normalize("NFC", level.strip()) or None


def spellings(levels: Iterable[Hashable]) -> list[Hashable]:
    """The distinct ones, in order."""
    return [level for level in dict.fromkeys(map(spelling, levels)) if level is not None]


def reads_as_number(cell: Any) -> bool:
    try:
        float(cell)
    except TypeError, ValueError, OverflowError:
        return False
    return True


def require_categories(levels: Collection[Hashable], label: str) -> None:
    """Refuse a text column whose distinct values show that it is something else."""
    strays = [level for level in _some(levels) if not reads_as_number(level)]
    if len(strays) < (1 - NEARLY_ALL - 1e-9) * len(_some(levels)):
        cause = f"such as {min(map(repr, strays))}" if strays else "or spaces around them"
        raise ValueError(
            f"{label} is text, but nearly all its values are numbers. Tell the reader about its"
            f" marks for missing values ({cause}), or name the column in Gower's kinds"
        )
    if len(levels) <= FEW_LEVELS:
        require_one_case(levels, label)
    elif found := _disguise([str(level) for level in _some(levels)]):
        cause, example = found
        raise ValueError(
            f"{label} is text, but its values are {cause}, such as {example!r}. Convert them;"
            f" or {WAY_OUT}"
        )


def _some(levels: Collection[Hashable], count: int = 5000) -> list[Hashable]:
    """Enough of the sorted levels to judge all by."""
    return list(levels)[:: len(levels) // count + 1]


def _disguise(levels: list[str]) -> tuple[str, str] | None:
    """What nearly all these values really are, and one of them."""
    units: dict[str, list[str]] = {}
    for level in levels:
        if match := MEASUREMENT.fullmatch(level):
            units.setdefault(match[1], []).append(level)
    numbers = [level for level in levels if reads_as_number(level)]
    for cause, matches in [
        ("dates", filter(DATE.fullmatch, levels)),
        ("numbers with a currency sign or separators", filter(AMOUNT.fullmatch, levels)),
        ("numbers with a unit", max(units.values(), key=len, default=[])),
    ]:
        disguised = [level for level in matches if not reads_as_number(level)]
        if disguised and len(disguised) + len(numbers) > NEARLY_ALL * len(levels):
            return cause, disguised[0]
    return None


def require_one_case(levels: Iterable[Hashable], label: str) -> None:
    seen: dict[str, str] = {}
    for level in levels:
        if isinstance(level, str) and (first := seen.setdefault(level.casefold(), level)) != level:
            raise ValueError(
                f"{label} has {first!r} and {level!r}, which differ only in case. Spell them alike;"
                f" or {WAY_OUT}"
            )


def require_split_rows(name: Hashable, levels: Collection[Hashable], label: str) -> None:
    """Refuse a table's only column if its cells are whole rows."""
    lines = [str(level) for level in _some(levels)]
    for separator, what in SEPARATORS.items():
        rows = [line.split(separator) for line in lines if separator in line]
        if len(rows) <= NEARLY_ALL * len(lines):
            continue
        widths = [len(row) for row in rows]
        in_header = separator in str(name) and str(name).count(separator) + 1 <= max(widths)
        has_numbers = all(any(map(reads_as_number, row)) for row in rows)
        # Spaces and commas also occur within one value, so they need more evidence.
        if separator in ", ":
            wrong = in_header and (has_numbers or (separator == "," and min(widths) > 2))
        else:
            wrong = in_header or (has_numbers and min(widths) == max(widths))
        if wrong:
            raise ValueError(
                f"{label} is the only one, and its cells hold {what}, as in {lines[0]!r:.60}: the"
                f" table was read with the wrong separator. Read it again; or {WAY_OUT}"
            )
