"""Telling numbers, truth values and dates from the way that a column of text spells them."""

import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from psycopg import sql

from pgir.errors import InputError
from pgir.loading.formats.records import StoredNumber

_BLANKS = " \t\n\xa0"
# Chinese and Japanese keyboards type wide digits.
_WIDE, _NARROW = "０１２３４５６７８９．，－−", "0123456789.,--"
_NARROWED = str.maketrans(_WIDE, _NARROW)
# What people, pandas, R, databases and a spreadsheet's failed formulas write for no value.
_MISSING = (
    *("", "-", "--", "–", "—", "?", ".", "..", "NA", "N/A", "n/a", "na", "N.A.", "n.a.", "<NA>"),
    *("NaN", "nan", "NAN", "NaT", "None", "none", "NULL", "Null", "null", "(null)", "\\N"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"),
    *("#ERROR!", "#NV", "#WERT!", "#BEZUG!", "#ZAHL!", "#VALEUR!", "#¡DIV/0!", "#¡VALOR!", "#N/D"),
)
_MISSING_IN_SQL = sql.SQL(", ").join(map(sql.Literal, _MISSING)).as_string()
# Leading zeros mark a code, such as a postcode, and a float keeps only 15 digits. A plus before
# many digits marks a telephone number.
_WHOLE = r"-?(?:0|[1-9]\d{0,14})|\+(?:0|[1-9]\d{0,5})"
_TIME = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?"


@dataclass(frozen=True)
class Spelling:
    """`sql` converts {}. `choice` is the value of --decimal or --dates that allows it."""

    kind: str
    fits: Callable[[str], object]
    sql: str = "{}"
    choice: str | None = None

    def conversion(self, column: str) -> str:
        value = f"translate(btrim({column}, '{_BLANKS}'), '{_WIDE}', '{_NARROW}')"
        converted = f"({self.sql.replace('{}', value)})::{self.kind}"
        return f"CASE WHEN {value} NOT IN ({_MISSING_IN_SQL}) THEN {converted} END"


def _like(pattern: str) -> Callable[[str], object]:
    return re.compile(pattern, re.ASCII | re.IGNORECASE).fullmatch


def _moment(pattern: str, *formats: str) -> Callable[[str], bool]:
    """Of that pattern, and in the calendar when its parts are read by one of the formats."""
    is_like = _like(pattern)

    def fits(value: str) -> bool:
        if not is_like(value):
            return False
        parts = re.findall(r"\d+|[A-Za-z]{3,}", value)
        for format in formats:
            try:
                datetime.strptime(" ".join(parts[: format.count("%")]), format)
                return True
            except ValueError:
                continue
        return False

    return fits


def _number(point: str, group: str, choice: str) -> Spelling:
    grouped = rf"[-+]?[1-9]\d{{0,2}}(?:[{group}'’]\d{{3}}){{1,4}}"
    spaced = r"-?[1-9]\d{0,2}(?:[ \xa0\u202f]\d{3}){1,4}"
    plain = rf"(?:{_WHOLE}|{grouped}|{spaced})(?:[{point}]\d+)?|[-+]?[{point}]\d+"
    is_plain = _like(rf"{plain}|[-+]?inf(?:inity)?")
    # 12E3 is more often a code than a number.
    is_scientific = _like(rf"[-+]?(?:\d+(?:[{point}]\d*)?e[-+]|\d(?:[{point}]\d*)?e)\d{{1,3}}")

    def fits(value: str) -> bool:
        if not is_scientific(value):
            return bool(is_plain(value))
        digits, _, power = value.lower().replace(point, ".").partition("e")
        size = abs(float(f"{digits}e{power}"))
        return 0 < size <= sys.float_info.max or not float(digits)

    conversion = f"translate({{}}, '{point}{group}''’ \xa0\u202f', '.')"
    return Spelling("double precision", fits, conversion, choice)


_SHORT_DATE = r"\d\d?[-./]\d\d?[-./]\d{4}"
_NAMED_MONTH = r"to_date(regexp_replace({}, '([A-Za-z]{3})[A-Za-z]*', '\1'), '%s')"
_CLOCK = ("%Y %m %d %H %M",)
_WITH_POINT = _number(".", ",", "point")
_SPELLINGS = (
    Spelling("bigint", _like(r"0|-?[1-9]\d{0,17}|\+[1-9]\d{0,5}")),
    _WITH_POINT,
    _number(",", ".", "comma"),
    Spelling("boolean", _like("true|false")),
    Spelling("date", _moment(r"\d{4}[-/]\d\d?[-/]\d\d?", "%Y %m %d"), "to_date({}, 'YYYY-MM-DD')"),
    Spelling("date", _moment(_SHORT_DATE, "%d %m %Y"), "to_date({}, 'DD-MM-YYYY')", "dmy"),
    Spelling("date", _moment(_SHORT_DATE, "%m %d %Y"), "to_date({}, 'MM-DD-YYYY')", "mdy"),
    Spelling(
        "date",
        _moment(r"\d\d?[- ][a-z]{3,9}[- ]\d{4}", "%d %b %Y", "%d %B %Y"),
        _NAMED_MONTH % "DD Mon YYYY",
    ),
    Spelling(
        "date",
        _moment(r"[a-z]{3,9} \d\d?, \d{4}", "%b %d %Y", "%B %d %Y"),
        _NAMED_MONTH % "Mon DD, YYYY",
    ),
    Spelling("timestamp", _moment(rf"{_TIME}|\d{{4}}-\d\d-\d\d", *_CLOCK, "%Y %m %d")),
    Spelling("timestamptz", _moment(rf"{_TIME} ?(?:Z|[-+][01]\d(?::?[0-5]\d)?)", *_CLOCK)),
)
_CHOICES = {"decimal": ("point", "comma"), "dates": ("dmy", "mdy")}


def allowed_spellings(**chosen: str | None) -> list[Spelling]:
    ruled_out: set[str] = set()
    for option, choice in chosen.items():
        if choice not in (None, *_CHOICES[option]):
            raise InputError(f"{option} must be {' or '.join(_CHOICES[option])}, not {choice!r}")
        ruled_out |= set(_CHOICES[option]) - {choice} if choice else set()
    return [spelling for spelling in _SPELLINGS if spelling.choice not in ruled_out]


def is_missing(text: str) -> bool:
    return text.strip(_BLANKS).translate(_NARROWED) in _MISSING


def _has_a_mark(value: str) -> bool:
    return "." in value or "," in value


def _stray(values: set[str], spellings: list[Spelling], had_numbers: bool) -> str | None:
    numbers = [spelling for spelling in spellings if spelling.kind == "double precision"]
    others = [value for value in values if not any(number.fits(value) for number in numbers)]
    are_amounts = all(re.fullmatch(r"-?[$€£¥] ?[\d.,]+|-?[\d.,]+ ?[$€£¥%]", v) for v in others)
    are_few = had_numbers or are_amounts or len(others) <= len(values) / 2
    words = [value for value in others if not value.isdigit()]
    return min(words) if numbers and words and are_few else None


class Guess:
    """The spellings that fit every value of a column so far."""

    def __init__(self, spellings: list[Spelling]) -> None:
        self._spellings = spellings
        self._example: str | None = None
        # A value that keeps a column of numbers as text.
        self.stray: str | None = None

    def see(self, values: Sequence[object]) -> None:
        if not self._spellings:
            return
        if StoredNumber in map(type, values):
            could_be = any(spelling.kind == _WITH_POINT.kind for spelling in self._spellings)
            seen_a_comma = "," in (self._example or "") and _WITH_POINT not in self._spellings
            self._spellings = [_WITH_POINT] if could_be and not seen_a_comma else []
        distinct = {str(value).strip(_BLANKS) for value in values if value is not None}
        distinct = {value if value.isascii() else value.translate(_NARROWED) for value in distinct}
        distinct.difference_update(_MISSING)
        before = self._spellings
        self._spellings = [s for s in before if all(map(s.fits, distinct))]
        if not self._spellings:
            self.stray = _stray(distinct, before, had_numbers=not self.is_blank)
        if distinct and not _has_a_mark(self._example or ""):
            self._example = max(distinct, key=lambda value: (_has_a_mark(value), value))

    @property
    def is_blank(self) -> bool:
        return self._example is None

    def settle(self, place: str) -> Spelling | None:
        """The narrowest, or None for text."""
        if not self._spellings or self.is_blank:
            return None
        choices = tuple(spelling.choice for spelling in self._spellings)
        for option, both in _CHOICES.items():
            if choices == both and (option == "dates" or _has_a_mark(self._example or "")):
                raise InputError(
                    f"{place}: values such as {self._example!r} can be read in two ways",
                    f"Pass --{option} {both[0]} or --{option} {both[1]}.",
                )
        return self._spellings[0]
