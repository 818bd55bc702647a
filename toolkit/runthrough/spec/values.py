"""How numbers and dates are spelled, decided for a whole column at once and never guessed.

A column has *readings*: its cells in one plain spelling under each convention that fits them all. `settle` picks one.
This imports polars, so the rest of `spec` imports it only inside functions.
"""

import re
from collections.abc import Iterable

import polars as pl

from runthrough.errors import InputError

Readings = dict[str, pl.Series]

_CURRENCY = r"[$€£¥₹]"
_SPACE = "[ \u00a0\u202f]"
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:size]: str(n) for n, name in enumerate(_MONTH_NAMES.split(), 1) for size in (3, 4, 9)}
_MONTH = rf"(?P<name>{'|'.join(sorted(_MONTHS, reverse=True))})\.?"
_DAY = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>[0-9]{4}|[0-9]{2})"
_DATES = (
    r"(?P<year>[0-9]{4})[-/.](?P<month>[0-9]{1,2})[-/.](?P<day>[0-9]{1,2})",
    # Only day-first countries write dots.
    r"(?P<day>[0-9]{1,2})\. ?(?P<month>[0-9]{1,2})\. ?(?P<year>[0-9]{4})",
    rf"(?P<first>[0-9]{{1,2}})/(?P<second>[0-9]{{1,2}})/{_YEAR}",
    r"(?P<first>[0-9]{1,2})-(?P<second>[0-9]{1,2})-(?P<year>[0-9]{4})",
    rf"{_DAY}[ -]{_MONTH},?[ -]{_YEAR}",
    rf"{_MONTH} {_DAY},? {_YEAR}",
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_TIME = (
    r"(?:(?P<joint>t|,? +| at )(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})"
    r"(?::(?P<seconds>[0-9]{2})(?P<fraction>\.[0-9]+)?)?"
    rf"{_SPACE}?(?P<half>[ap]m)? ?(?P<zone>z|utc|gmt|[+-][0-9]{{2}}(?::?[0-9]{{2}})?)?)?"
)
_SPELLINGS = [f"^{_WEEKDAY}{date}{_TIME}$" for date in _DATES]
_PARTS = sorted({name for spelling in _SPELLINGS for name in re.compile(spelling).groupindex})


def number_readings(cells: pl.Series) -> Readings:
    """The cells as `-1234.5`, with a decimal `point` and with a decimal `comma`; empty if they are not all numbers.

    Codes are not numbers: those with a leading zero or plus sign, or more digits than a spreadsheet keeps.
    """
    if not cells.head(100).str.contains(r"^[^a-df-zA-DF-Z]+$").all():
        return {}
    if cells.str.extract(f"({_CURRENCY})").drop_nulls().n_unique() > 1:
        return {}
    bare = (
        cells.str.replace(f"{_SPACE}*{_CURRENCY}{_SPACE}*", "")
        .str.replace(r"^\((.+)\)$", "-${1}")
        .str.replace("−", "-", literal=True)
        .str.replace(r"^([^-]+)-$", "-${1}")
    )
    readings = {}
    for convention, mark, group in ("point", r"\.", ","), ("comma", ",", r"\."):
        space = f"(?:{_SPACE}|['’])"
        grouped = rf"[1-9][0-9]{{0,2}}(?:(?:(?:,[0-9]{{2}})*{group}|{space})[0-9]{{3}}){{1,4}}"
        whole = rf"(?:0|[1-9][0-9]{{0,14}}|{grouped})"
        if bare.str.contains(rf"^-?(?:{whole}(?:{mark}[0-9]+)?|{mark}[0-9]+)(?:[eE][+-][0-9]{{1,2}})?$").all():
            readings[convention] = bare.str.replace_all(f"{group}|{space}", "").str.replace(mark, ".")
    return readings


def date_readings(cells: pl.Series) -> Readings:
    """The cells as ISO text, `day_first` and `month_first`, null where that is no date; empty if they are not dates."""
    lower = cells.str.to_lowercase()
    if not lower.head(100).str.contains("|".join(re.sub(r"\?P<\w+>", "?:", each) for each in _SPELLINGS)).all():
        return {}
    found = [lower.str.extract_groups(each).struct.unnest() for each in _SPELLINGS if lower.str.contains(each).any()]
    nothing = pl.Series([None] * len(cells), dtype=pl.String)
    parts = pl.select(pl.coalesce(*(each[p] for each in found if p in each.columns), nothing).alias(p) for p in _PARTS)
    if parts["year"].null_count() > cells.null_count():
        return {}
    orders = {"day_first": ("first", "second"), "month_first": ("second", "first")}
    readings = {order: parts.select(_iso(*names)).to_series() for order, names in orders.items()}
    most = max(reading.count() for reading in readings.values())
    # Codes such as 1234-56-78 have the shape of a date. A column of mostly real dates has a typing mistake instead.
    return {order: each for order, each in readings.items() if each.count() == most and most * 2 >= cells.count()}


def settle(
    readings: Readings, cells: pl.Series, lines: pl.Series, *, label: str, likely: Iterable[str] = (), fix: str
) -> pl.Series:
    """The column's one reading. Where two differ, the only one that is `likely`; else an error that ends in `fix`."""
    hinted = readings.keys() & set(likely)
    chosen, *others = [readings[name] for name in hinted or readings]
    if len(unread := (chosen.is_null() & cells.is_not_null()).arg_true()):
        raise InputError(
            f'{label}:{lines[unread[0]]}: {cells.name} "{cells[unread[0]]}" is not a date when read like the rest of '
            "its column. Write it as year-month-day."
        )
    if others and len(differ := chosen.ne_missing(others[0]).arg_true()):
        row = differ[0]
        either = " or ".join(str(reading[row]) for reading in readings.values())
        raise InputError(f'{label}:{lines[row]}: {cells.name} "{cells[row]}" could be {either}. {fix}')
    return chosen


def _iso(day: str, month: str) -> pl.Expr:
    def two(digits: pl.Expr) -> pl.Expr:
        return digits.cast(pl.String).str.zfill(2)

    year, hour, half, zone = (
        pl.col("year").cast(pl.Int32),
        pl.col("hour").cast(pl.Int32),
        pl.col("half"),
        pl.col("zone"),
    )
    # Two-digit years as spreadsheets read them.
    year = pl.when(year < 50).then(year + 2000).when(year < 100).then(year + 1900).otherwise(year)
    months = pl.coalesce("month", month, pl.col("name").replace(_MONTHS))
    date = pl.concat_str(year, two(months), two(pl.coalesce("day", day)), separator="-")
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + (half == "pm").cast(pl.Int32) * 12)
    time = pl.concat_str(two(hour), "minute", pl.col("seconds").fill_null("00"), separator=":")
    offset = pl.concat_str(zone.str.head(3), zone.str.slice(3).str.strip_prefix(":").replace("", "00"), separator=":")
    offset = pl.when(zone.is_in(["z", "utc", "gmt"])).then(pl.lit("Z")).otherwise(offset)
    # Spreadsheets and data frames write a plain date as its midnight.
    plain = ((time == "00:00:00") & (pl.col("joint") != "t") & pl.coalesce(zone, "fraction").is_null()).all()
    stamp = pl.concat_str(date, pl.lit("T") + time, "fraction", offset, ignore_nulls=True)
    real = pl.concat_str(date, time.fill_null("00:00:00")).str.to_datetime("%Y-%m-%d%H:%M:%S", strict=False)
    return pl.when(real.is_not_null()).then(pl.when(plain).then(date).otherwise(stamp))
