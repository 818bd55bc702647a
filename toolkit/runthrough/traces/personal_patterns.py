"""Personal values that give themselves away in free text, by their shape or by the words before them."""

import re

from runthrough.traces.personal_fields import COUNTED, OWNERS
from runthrough.traces.written_dates import MONTHS

EMAIL = re.compile(r"(?<![\w.+%-])[\w.+%'-]{1,64}@[^\W_][\w-]{0,62}(?:\.[\w-]{1,63}){0,6}\.[^\W\d_]{2,24}")
KEY = re.compile(
    r"""(?<![\w-])(?:[spr]k[-_](?:live_|test_|proj-|ant-)?|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|AKIA|ASIA|AIza
    |eyJ|(?i:bearer)\ )(?=[\w.-]{0,200}[\dA-Z])(?P<value>[\w-]{12,}(?:\.[\w-]{8,}){0,2})""",
    re.VERBOSE,
)
UNSPACED = "\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af"
"""Scripts that put no space between a word and the number after it."""
_SPACED = rf"[^\W{UNSPACED}]"
_ALONE, _END = rf"(?<!{_SPACED})(?<![#$€£])(?<!{_SPACED}[-.,/])", rf"(?!{_SPACED}|[-.,/]\d)"
CARD = re.compile(rf"{_ALONE}[2-6]\d{{3}}(?:\d{{9,15}}|([ .-])(?:\d{{4}}\1\d{{4}}\1\d{{4}}|\d{{6}}\1\d{{4,5}})){_END}")
NATIONAL_ID = re.compile(
    rf"{_ALONE}(?:\d{{3}}-\d\d-\d{{4}}"
    rf"|[A-Z]{{2}}\d\d(?: [A-Z\d]{{4}}){{3,7}}(?: \d{{1,3}})?){_END}"
)
_GAP = r"(?!\.\ )[ .()-]{0,2}"  # a full stop ends the number, whatever figure starts the next sentence
PHONE = re.compile(
    rf"""{_ALONE}(?:\+\d(?:{_GAP}\d){{7,14}}
    |(?:1[ .-])?(?:\(\d{{3}}\)\ ?|\d{{3}}[ .-])\d{{3}}[ .-]\d{{4}}
    |\(?0\d{{1,4}}\)?[ -]\d{{3,4}}[ -]?\d{{3,4}}|0\d(?:[ .]\d\d){{4}}){_END}""",
    re.VERBOSE,
)
_LINK = r"[\s*:=\"']{1,6}(?:(?:is|was|it's|on|at|to)[\s*:\"']{1,6})?"
BARE_NUMBER = re.compile(rf"{_ALONE}\d{{10,11}}{_END}")
NUMBER_IN_ID = re.compile(r"(?<![^\W_])(?:\d{9,12}|\d{3}[ .-]\d{3}[ .-]\d{4})(?![^\W_])")
# Not "to", "on" or a full stop: "text the code to" is followed by a phone number.
_NUMBERED = r"s?(?:[ _](?:number|id|no\.?))?(?: (?:is|was))?[\s*:=#\"'(\[-]{1,6}"
SAID_SOMEONES_ID = re.compile(rf"\b(?:{OWNERS}|my id){_NUMBERED}(\d{{9,12}}){_END}", re.IGNORECASE)
SAID_ID_OR_AMOUNT = re.compile(
    rf"(?:\b(?:{COUNTED}|id){_NUMBERED}|[#$€£] ?)(\d{{10,11}})\b"
    r"|\b(\d{10,11}) ?(?:[€£]|(?:usd|eur|gbp|dollars|euros|pounds|cents|points|bytes)\b)",
    re.IGNORECASE,
)
SAID_PHONE = re.compile(
    rf"\b(?:(?:tele)?phone|mobile|cell|tel|(?:call|reach|text|ring) (?:me|us)(?: back)?|my number)"
    rf"(?:[ _]number)?{_LINK}(?!\d{{4}}-\d\d-\d\d)(\(?\d(?:{_GAP}\d){{6,14}}){_END}",
    re.IGNORECASE,
)
SAID_SECRET = re.compile(
    rf"\b(?:password|passcode|pin|cvv|cvc|api[ _]key|ssn|passport(?: number)?){_LINK}(?=[^\s\"']{{0,99}}\d)"
    r"((?:(?!&\w+=)[^\s\"']){2,99}\w)",
    re.IGNORECASE,
)
SAID_BIRTH = re.compile(r"(?:\bborn|\bdob|\bd\.o\.b|birth ?day|birth[ _]?date|of[ _]birth)\b(?=([^\n]{0,70}))", re.I)
SAID_HANDLE = re.compile(rf"\b(?:user|customer|member)[ _]?(?:id|name){_LINK}([a-z]+[_.][a-z]+[_.]?\d*)", re.I)
_NAME = r"[^\W\d_a-z][^\W\d_]+(?:['’-][^\W\d_]+)?"
SAID_NAME = re.compile(
    rf"(?:(?i:\b(?:my|his|her|their|full|first|last|passenger|customer)[ _]name(?:['’]s)?){_LINK}|\b(?:Mrs?|Ms|Dr)\.? "
    rf"|(?i:\b(?:I['’]m|I am|this is) )(?={_NAME} {_NAME}))({_NAME}(?: {_NAME}){{0,2}})"
    r"|(?i:\bmy name is )([a-z]+(?: [a-z]+)?)(?=$|[.,\n]| and\b)"
)
STREET_KINDS = "street|st|avenue|ave|road|rd|drive|dr|lane|ln|boulevard|blvd|way|court|ct|place|terrace|parkway|close"
STREET = re.compile(rf"{_ALONE}\d{{1,5}}[A-Za-z]? (?:(?:[A-Z][a-z]+|\d+(?:st|nd|rd|th)) ){{1,3}}(?i:{STREET_KINDS})\b")
TO_TOWN = r"(?i:\.?(?:[\s,]+(?:suite|apt|apartment|unit|floor)\.? #?\w+)?(?:\s*[,\n]\s*| in | ))"
SAID_TOWN = re.compile(rf"{STREET.pattern}{TO_TOWN}(?<![^,\nn] )([A-Z][a-z]{{2,}}(?:[ -][A-Z][a-z]+){{0,2}})")
SAID_POSTCODE = re.compile(rf"{SAID_TOWN.pattern},? (?:[A-Z]{{2}},? )?(\d{{5}}){_END}")
NAME_AT_START = re.compile(
    rf"{_NAME}\.?(?: (?:(?:v[ao]n|d[aeiu]|de[lr]|l[ae]) |[A-Z]\.? )?{_NAME}){{0,4}}|[^\W\d_]+(?: [^\W\d_]+)?$"
)

# Names that are also everyday words count as names only where the words around them say so.
_EVERYDAY = f"""{MONTHS} will bill mark grace hope faith joy rose lily pat sue rob chase grant frank rich art ray dawn
    summer amber ruby jack max miles page price cash case day week long short young white black brown green gray grey
    king park hall hill wood stone lane field ford banks bell cook baker carter porter driver west north south best
    love may sun son an do he so to no on in or go be my me we us the and you can man van von de la le del der di da
    test user customer guest unknown none null not new one name first last card gift credit basic economy business"""
EVERYDAY_WORDS = frozenset(_EVERYDAY.split())
