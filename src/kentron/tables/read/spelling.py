"""How people write numbers, gaps and dates. The patterns suit both `re` and Polars."""

import re
import unicodedata

CURRENCY = (
    r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪₫฿₴₦₱]|R[sp]\.?|kr\.?|USD|EUR|GBP|CHF|JPY|INR|CAD|AUD|CNY|NZD|SGD|HKD"
    r"|SEK|NOK|DKK|PLN|CZK|HUF|ZAR|NGN|KES|AED|SAR|MXN|BRL|KRW|IDR|MYR|THB)"
)
_UNIT = r"[^-+0-9\s.,:;()\[\]/_#*?<>=&'\x22][^0-9\s,;()]{0,9}[23]?"
NUMBER = (
    rf"^(?P<open>\(?)(?P<sign>[-+]?) ?(?P<currency>{CURRENCY}?) ?(?P<inner>[-+(]?)"
    r"(?P<digits>[0-9]+(?:[.,' ][0-9]+)*\.?|[.,][0-9]+)(?P<exponent>(?:[eE][-+]?[0-9]+)?)"
    rf"(?P<minus>-?) ?(?P<unit>(?:{_UNIT})?)(?P<close>\)?)$"
)
# The digits of a number, for each decimal mark. India groups by two above the thousands.
_GROUPED = r"[1-9][0-9]{0,2}(?:[ '][0-9]{3})+|[0-9]*"
DIGITS = {
    ".": rf"^(?:[1-9][0-9]{{0,2}}(?:,[0-9]{{2,3}})*,[0-9]{{3}}|{_GROUPED})(?:\.[0-9]*)?$",
    ",": rf"^(?:[1-9][0-9]{{0,2}}(?:\.[0-9]{{3}})+|{_GROUPED})(?:,[0-9]+)?$",
}
# After NFKC, which mends full-width digits and no-break spaces.
PLAIN_SIGNS = {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"}
PLAIN_SIGNS |= dict.fromkeys("\u200b\u200e\u200f", "")  # invisible, and pasted from web pages
MISSING = (
    r"(?i)^(?:[-—+=.*?_/:#… ]*|#?n[./]? ?[ad]\.?|-?nan|nat|<na>|\\n|\(?(?:null|blank|empty)\)?|none"
    r"|nil|missing|unknown|not (?:available|applicable)|no data|k\. ?a\.|#[a-z/0]+[!?])$"
)
DATE = (
    r"(?i)^(?:[0-9]{1,4}[-/.年][0-9]{1,2}[-/.月][0-9]|[0-9]{4}[-/ ]?[-/q][0-9]|[0-9]{1,2}:[0-9]{2}"
    r"|(?:[0-9]{1,2}[-. ]+)?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-., ]+[0-9])"
)
# Excel's 5-Mar, SAP's 03.2024 and 9 AM, which would pass for numbers.
SHORT_DATE = (
    r"(?i)^(?:0[1-9]\.(?:19|20)[0-9]{2}|[0-9]{1,2}[-. ]+(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?"
    r"|apr(?:il)?|may|june?|july?|aug(?:ust)?|(?:sept?|nov|dec)(?:ember)?|oct(?:ober)?)"
    r"|(?:0?[0-9]|1[0-2])(?:\.[0-5][0-9])? ?[ap]\.?m\.?|[0-9]{1,2}(?:\.[0-5][0-9])? ?uhr)$"
)
# Dates that pass for numbers: what every cell must match, and what one at least must.
DOTTED_DATES = {
    r"^(?:[0-2][0-9]|3[01])\.[0-5][0-9]$": "^0",  # 01.10 or 09.30
    r"^(?:0[1-9]|1[0-2])\.(?:19|20)[0-9]{2}$": "^0",  # 03.2024
    r"^(?:19|20)[0-9]{2}\.(?:0[1-9]|1[0-2])$": "",  # 2024.03
}
# Accountants' spellings: a dash for zero, (5)% for a loss, and 12.- for no cents.
RESPELLINGS = {
    rf"^(?:{CURRENCY} *-|- *{CURRENCY})$": "0",
    rf"\)( ?(?:%|{CURRENCY}))$": r"\1)",
    r"([0-9])[.,]-+( |$)": r"\1\2",
}
TRUTHS = {"true": 1.0, "false": 0.0}

_SIGNS = str.maketrans(PLAIN_SIGNS)
_number, _missing = re.compile(NUMBER).match, re.compile(MISSING).match
_digits = re.compile("|".join(DIGITS.values())).match


def is_gap(cell: str) -> bool:
    return bool(_missing(_plain(cell)))


def is_number(cell: str) -> bool:
    parts = _number(_plain(cell))
    return bool(parts and _digits(parts["digits"]))


def has_unit(cell: str) -> bool:
    parts = _number(_plain(cell))
    return bool(parts and parts["unit"])


def _plain(cell: str) -> str:
    cell = unicodedata.normalize("NFKC", cell).translate(_SIGNS).strip()
    if "-" in cell or ")" in cell:
        for pattern, plain in RESPELLINGS.items():
            cell = re.sub(pattern, plain, cell)
    return cell
