"""Shows a cell's value in its number format, as Excel does in English."""

import calendar
import operator
import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import cache

from openpyxl.utils.escape import unescape

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+(?:\.0+)?|.', re.I | re.S)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+(?:\.\d+)?)\]")
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "<>": operator.ne}
_DIGITS = {"0": "0", "#": "", "?": ""}
"""Each placeholder shows this where the number has no digit for it."""
_BY_LOCALE = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}
"""These built-in formats follow the viewer's country, so they are shown in the form that nobody can misread."""
_EPOCH = datetime(1899, 12, 30)
_EXACT = Context(prec=400, rounding=ROUND_HALF_UP)

Tokens = list[str]


def displayed(value: object, number_format: str) -> str:
    sections = _sections(_BY_LOCALE.get(number_format, number_format))
    match value:
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(Decimal(f"{value:.15g}"), sections).strip()
        case timedelta():
            return _moment(_EPOCH + abs(value), sections[0], "-" if value < timedelta() else "")
        case datetime():
            return _moment(value, sections[0])
        case date():
            return _moment(datetime.combine(value, time()), sections[0])
        case time():
            return _moment(datetime.combine(_EPOCH, value), sections[0])
        case _:
            return unescape(str(value)).replace("\r\n", "\n")


@cache
def _sections(number_format: str) -> list[Tokens]:
    sections: list[Tokens] = [[]]
    for token in _TOKEN.findall(number_format):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _literal(token: str) -> str:
    """Colours, conditions and padding show nothing. `[$€-407]` shows its currency."""
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    return {'"': token[1:-1], "\\": token[1:], "[": "", "_": "", "*": ""}.get(token[0], token)


def _number(value: Decimal, sections: list[Tokens]) -> str:
    tokens, has_sign = _section_for(value, sections)
    size = abs(value) * 100 ** tokens.count("%")
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        shown = "".join(f"{size:f}" if token.lower() in ("general", "@") else _literal(token) for token in tokens)
    elif "/" in tokens[places[0] :] and "?" in tokens:
        shown = _fraction(size, tokens)
    elif marks := [index for index, token in enumerate(tokens) if token.lower() in ("e+", "e-")]:
        shown = _scientific(size, tokens[: marks[0]], tokens[marks[0]], tokens[marks[0] + 1 :])
    else:
        shown = _decimal(size, tokens)
    return f"-{shown.strip()}" if has_sign and value < 0 and re.search("[1-9]", shown) else shown


def _section_for(value: Decimal, sections: list[Tokens]) -> tuple[Tokens, bool]:
    """Returns the section, and whether it leaves the minus sign to us."""
    numeric = [tokens for tokens in sections[:3] if "@" not in tokens] or [["General"]]
    conditions = [next(filter(None, map(_CONDITION.fullmatch, tokens)), None) for tokens in numeric]
    if any(conditions):
        for tokens, condition in zip(numeric, conditions, strict=True):
            if condition is None or _TESTS[condition[1]](value, Decimal(condition[2])):
                return tokens, not {"-", "\\-", "(", "\\("} & set(tokens)
        return ["General"], True
    if value < 0 and len(numeric) > 1:
        # Red is often the only sign of a loss, and text has no colour.
        return numeric[1], not re.search(r"[-(\u2212▲△▼]", "".join(map(_literal, numeric[1])))
    return numeric[2 if value == 0 and len(numeric) > 2 else 0], True


def _decimal(size: Decimal, tokens: Tokens) -> str:
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    commas = [index for index, token in enumerate(tokens) if token == "," and places and index > places[0]]
    point = tokens.index(".") if "." in tokens else len(tokens)
    last_whole = max((index for index in places if index < point), default=0)
    size /= 1000 ** sum(index > last_whole for index in commas)
    before = [token for index, token in enumerate(tokens[:point]) if index not in commas]
    after = [token for index, token in enumerate(tokens[point:], point) if index not in commas]
    rounded = size.quantize(Decimal(10) ** -sum(token in _DIGITS for token in after), context=_EXACT)
    whole, _, fraction = f"{rounded:f}".partition(".")
    decimals = iter(fraction.rstrip("0"))
    tail = "".join(next(decimals, _DIGITS[token]) if token in _DIGITS else _literal(token) for token in after)
    return _whole(whole.lstrip("0"), before, any(index < last_whole for index in commas)) + tail


def _whole(digits: str, tokens: Tokens, is_grouped: bool) -> str:
    """Fills the placeholders from the right. The first one takes all the digits that are left."""
    shown = [*map(_literal, tokens)]
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    digits = digits.zfill(sum(token == "0" for token in tokens))
    if is_grouped:
        digits = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", digits)
    for index in reversed(places):
        shown[index], digits = (digits, "") if index == places[0] else (digits[-1:], digits[:-1])
    return "".join(shown) + digits


def _scientific(size: Decimal, mantissa: Tokens, mark: str, exponent: Tokens) -> str:
    point = mantissa.index(".") if "." in mantissa else len(mantissa)
    step = sum(token in _DIGITS for token in mantissa[:point]) or 1
    power = size.adjusted() // step * step if size else 0
    sign = "-" if power < 0 else mark[1].strip("-")
    return f"{_decimal(size.scaleb(-power), mantissa)}{mark[0]}{sign}{_decimal(Decimal(abs(power)), exponent)}"


def _fraction(size: Decimal, tokens: Tokens) -> str:
    above, _, below = "".join(map(_literal, tokens)).partition("/")
    if fixed := re.match(r"[1-9]\d*", below):
        denominator = int(fixed[0])
    else:
        denominator = Fraction(size).limit_denominator(10 ** max(sum(map(below.count, _DIGITS)), 1) - 1).denominator
    numerator = int(_EXACT.to_integral_value(size * denominator))
    whole, numerator = divmod(numerator, denominator) if " " in above.strip() else (0, numerator)
    return f"{whole or ''} {numerator}/{denominator}" if numerator else str(whole)


def _moment(value: datetime, tokens: Tokens, sign: str = "") -> str:
    codes = [token.lower() for token in tokens]
    if "general" in codes:
        return value.isoformat(" ")
    if not any("s." in code for code in codes) and value.year < 9999:
        value += timedelta(milliseconds=500)
    half = "AM" if value.hour < 12 else "PM"
    hour = (value.hour - 1) % 12 + 1 if {"am/pm", "a/p"} & set(codes) else value.hour
    month, day = calendar.month_name[value.month], calendar.day_name[value.weekday()]
    names = {"mmm": month[:3], "mmmm": month, "mmmmm": month[0], "ddd": day[:3], "dddd": day}
    names |= {"am/pm": half, "a/p": half[0], "y": f"{value:%y}", "yy": f"{value:%y}"}
    numbers = {"y": value.year, "m": value.month, "d": value.day, "h": hour, "s": value.second}
    fields = [index for index, code in enumerate(codes) if re.fullmatch(r"[ymdhs]+(\.0+)?|\[(h+|m+|s+)\]", code)]
    units = ["", *(codes[index].lstrip("[")[0] for index in fields), ""]
    shown = [names.get(code) or _literal(token) for code, token in zip(codes, tokens, strict=True)]
    for position, index in enumerate(fields, 1):
        unit, (code, point, decimals) = units[position], codes[index].partition(".")
        if code.startswith("["):
            elapsed = (value - _EPOCH) // timedelta(seconds={"h": 3600, "m": 60, "s": 1}[unit])
            shown[index] = str(elapsed).zfill(len(code) - 2)
        elif code not in names:
            is_minute = unit == "m" and (units[position - 1] == "h" or units[position + 1] == "s")
            number = value.minute if is_minute else numbers[unit]
            shown[index] = str(number).zfill(len(code)) + point + f"{value:%f}"[: len(decimals)]
    return sign + "".join(shown).strip()
