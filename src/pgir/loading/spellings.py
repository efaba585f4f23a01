"""Telling numbers, truth values and dates from the way that a column of text spells them."""

import re
from typing import NamedTuple

import psycopg
from psycopg import sql

from pgir.client.connections import Cursor, fetch_value, quote_name
from pgir.errors import InputError
from pgir.loading.formats.records import CHOICES, Reading

# Without spaces around it, or the wide digits that Chinese and Japanese keyboards type.
_CLEANED = "translate(btrim({}, ' \t\n\xa0'), '０１２３４５６７８９．，－−', '0123456789.,--')"
# What people, pandas, R, databases and a spreadsheet's failed formulas write for no value.
_MISSING = (
    *("", "-", "--", "–", "—", "?", ".", "..", "NA", "N/A", "n/a", "na", "N.A.", "n.a.", "<NA>"),
    *("NaN", "nan", "NAN", "NaT", "None", "none", "NULL", "Null", "null", "(null)", "\\N"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"),
    *("#ERROR!", "#NV", "#WERT!", "#BEZUG!", "#ZAHL!", "#VALEUR!", "#¡DIV/0!", "#¡VALOR!", "#N/D"),
)
_IS_A_VALUE = f"<> ALL ({sql.Literal(list(_MISSING)).as_string()}::text[])"
# Also with a currency, a unit or a short year.
_NUMBER_OR_DATE = re.compile(r"[-+$€£¥ ]*\d[-\d.,:/ ]*(\S{1,3}|[^\W\d]{3,9}[- ][\d:, ]+)?")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_CLOCK = r"(T|,? )\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AP]M)?"
_ZONE = r" ?(Z|UTC|[-+]\d\d(:?\d\d)?)"


class Spelling(NamedTuple):
    """`sql` converts {}. `choice` is the value of --decimal or --dates that allows it."""

    kind: str
    pattern: str
    sql: str = "{}"
    choice: str | None = None

    def conversion(self, name: str) -> str:
        value = _CLEANED.format(quote_name(name))
        converted = self.sql.replace("{}", value)
        return f"CASE WHEN {value} {_IS_A_VALUE} THEN ({converted})::{self.kind} END"


def _number(point: str, group: str, choice: str) -> Spelling:
    # Leading zeros mark a code, such as a postcode, and a float keeps only 15 digits. A plus before
    # many digits marks a telephone number.
    whole = r"-?(0|[1-9]\d{0,14})|\+(0|[1-9]\d{0,5})"
    grouped = rf"[-+]?[1-9]\d{{0,2}}([{group}'’]\d{{3}}){{1,4}}"
    spaced = "-?[1-9][0-9]{0,2}([ \xa0\u202f][0-9]{3}){1,4}"
    plain = rf"({whole}|{grouped}|{spaced})([{point}]\d+)?|[-+]?([{point}]\d+|inf(inity)?)"
    # 12E3 is more often a code than a number.
    scientific = rf"[-+]?(\d+([{point}]\d*)?e[-+]|\d([{point}]\d*)?e)\d{{1,3}}"
    conversion = f"translate({{}}, '{point}{group}''’ \xa0\u202f', '.')"
    return Spelling("double precision", f"{plain}|{scientific}", conversion, choice)


def _moments(day: str, to_iso: str = "", choice: str | None = None) -> list[Spelling]:
    """A day alone, with a time, or with a zone. In ISO's order, DateStyle cannot change it."""
    sql = rf"regexp_replace({{}}, '^(\d+)\D(\d+)\D(\d+)', '{to_iso}')" if to_iso else "{}"
    endings = {"date": "", "timestamp": f"({_CLOCK})?", "timestamptz": _CLOCK + _ZONE}
    return [Spelling(kind, day + ending, sql, choice) for kind, ending in endings.items()]


_SPELLINGS = (
    Spelling("bigint", r"0|-?[1-9]\d{0,17}|\+[1-9]\d{0,5}"),
    _number(".", ",", "point"),
    _number(",", ".", "comma"),
    Spelling("boolean", "true|false"),
    *_moments(r"\d{4}[-/]\d\d?[-/]\d\d?", r"\1-\2-\3"),
    *_moments(r"\d\d?[-/.]\d\d?[-/.]\d{4}", r"\3-\2-\1", "dmy"),
    *_moments(r"\d\d?[-/.]\d\d?[-/.]\d{4}", r"\3-\1-\2", "mdy"),
    *_moments(rf"(\d\d?[- ]{_MONTH}[- ]|{_MONTH} \d\d?,? )\d{{4}}"),
)


class TextColumn:
    """A column of a table that is being loaded."""

    def __init__(self, cursor: Cursor, table: str, name: str) -> None:
        self._cursor, self._name = cursor, name
        cleaned = f"SELECT {_CLEANED.format(quote_name(name))} AS value FROM {table}"
        self._values = f"FROM ({cleaned}) cleaned WHERE value {_IS_A_VALUE}"
        cursor.execute(f"SELECT left(value, 99) {self._values} LIMIT 100")
        self.sample = [value for (value,) in cursor]

    def spelling(self, reading: Reading, may_be_versions: bool) -> Spelling | None:
        """The narrowest that fits every value, or None for text."""
        place, chosen = f'Column "{self._name}"', {reading.decimal, reading.dates}
        ruled_out = {c for both in CHOICES.values() if chosen & {*both} for c in both} - chosen
        strays = {s: self._stray(s) for s in _SPELLINGS if s.choice not in ruled_out}
        fitting = [spelling for spelling, stray in strays.items() if stray is None]
        if not fitting:
            if 2 * sum(bool(_NUMBER_OR_DATE.fullmatch(v)) for v in self.sample) >= len(self.sample):
                stray = strays[max(strays, key=lambda s: len(self.sample) - len(self._misfits(s)))]
                reading.notes.append(f"{place} is text, not numbers or dates, because of {stray}.")
            return None
        best, *alike = (spelling for spelling in fitting if spelling.kind == fitting[0].kind)
        if alike and (example := self._first("value ~ '[.,/]|[0-9]-[0-9]+-'")):
            option = "decimal" if best.choice == "point" else "dates"
            flags = " or ".join(f"--{option} {choice}" for choice in CHOICES[option])
            # Where commas part the columns, numbers have a decimal point, as they do in JSON.
            if option == "dates" or reading.delimiters - {","}:
                message = f"{place}: values such as {example} can be read in two ways"
                raise InputError(message, f"Pass {flags}.")
            reading.notes.append(
                f"{place}: {example} is read as in English. To choose, pass {flags}."
            )
        if best.kind == "double precision" and may_be_versions and (twins := self._twins()):
            reading.notes.append(f"{place} is text, to keep {twins} apart. If not, pass --decimal.")
            return None
        if best.choice == "comma" and not reading.decimal:
            reading.notes.append(f"{place} has a decimal comma. If not, pass --decimal point.")
        return best

    def _misfits(self, spelling: Spelling) -> list[str]:
        return [v for v in self.sample if not re.fullmatch(spelling.pattern, v, re.I | re.A)]

    def _stray(self, spelling: Spelling) -> str | None:
        """A value that does not fit. The sample rules most spellings out without a query."""
        if misfits := self._misfits(spelling):
            return repr(misfits[0][:40])
        converted = f"({spelling.sql.replace('{}', 'value')})::{spelling.kind}"
        try:
            with self._cursor.connection.transaction():
                is_unfit = f"CASE WHEN value ~* $1 THEN {converted} END IS NULL"
                return self._first(is_unfit, f"^({spelling.pattern})$")
        except psycopg.DataError as error:  # such as 30 February
            return f"this: {error.diag.message_primary}"

    def _first(self, condition: str, *arguments: str) -> str | None:
        query = f"SELECT left(value, 40) {self._values} AND {condition} LIMIT 1"
        return (value := fetch_value(self._cursor, query, *arguments)) and repr(value)

    def _twins(self) -> str | None:
        """Versions 3.1 and 3.10 would become one number."""
        twins: str | None = fetch_value(
            self._cursor,
            f"SELECT min(value) || ' and ' || max(value) {self._values}"
            " AND value ~ '^[0-9]+[.,]0*[1-9][0-9]*$'"
            " GROUP BY rtrim(value, '0') HAVING min(value) <> max(value) LIMIT 1",
        )
        return twins
