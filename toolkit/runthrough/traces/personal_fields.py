"""Which fields of a JSON document hold personal values, judged by their names and their neighbours."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Literal

Kind = Literal["name", "handle", "birth_date", "address", "town", "phone", "card", "private", "id"]

_PERSON = (
    "customer|caller|user|client|driver|contact|passenger|patient|member|guest|holder|cardholder|owner|person|"
    "recipient|sender|employee|applicant|traveler|traveller|buyer|payee|payer|beneficiary|student|tenant|spouse|"
    "child|parent|guardian|dependent|claimant|borrower|subscriber|author|profile|account|billing|shipping|people"
)
_THING = (
    "product|item|sku|price|variant|tool|function|file|model|plan|company|carrier|store|brand|hotel|airport|city|"
    "country|state|street|span|run|trace|service|project|session|agent|flow|event|type|category|host|node|step|"
    "kwarg|argument|arg|action|app|bank|merchant|facility|document|policy|field|class|scope|sdk|operation|provider"
)
_KEYS: dict[Kind, str] = {
    "birth_date": "dob|birth_?date|birthday|date_?of_?birth|born|born_on",
    "phone": "(?:(?:tele|cell)?phone|mobile|cell|tel|fax|msisdn|whatsapp)(?:_?(?:number|no|num))?|"
    "(?:callback|contact|caller|to|from|sms)_(?:number|no)",
    "card": "(?:card|cc)_?(?:number|no|num)|pan",
    "private": "api_?key|(?:access|secret|private)_key|(?:access|auth|refresh|api|bearer)_token|secret|password|"
    "passcode|pin|cvv|cvc|authorization|ssn|iban|(?:social_security|passport|licen[cs]e)(?:_number|_no)|passport|"
    "(?:national|tax)_id|ip|ip_address",
    "address": r"(?<!mail_)address(?:_?line)?_?\d?|addr|street(?:_?name|_?\d)?|zip(?:_?code)?|post(?:al)?_?code",
    "name": rf"(?:first|last|full|given|family|middle|maiden|legal|nick|sur|fore|preferred|{_PERSON})_?name|[fl]name",
    "handle": rf"(?:{_PERSON})_?id|login",
    "id": "id|number|no|reference|ref|sku|code|tracking",
}
_KINDS = [(kind, re.compile(rf"(?:^|_)(?:{pattern})(?:e?s)?$")) for kind, pattern in _KEYS.items()]
_IS_PERSON = re.compile(rf"(?:^|_)(?:{_PERSON})s?(?:_|$)")
_IS_THING = re.compile(rf"(?:^|_)(?:{_THING})s?(?:_|$)")
_ADDRESS_LINE = re.compile(r"line_?\d|house(?:_number)?|number|unit|apartment|apt|suite")
_TOWN = re.compile(r"(?:^|_)(?:city|town|village|suburb|locality)(?:_name)?$")
NOBODYS_HOME = re.compile(
    r"(?<![a-z])(?:origin|destination|departure|arrival|pickup|dropoff|flight|load|stop|airport|hotel|warehouse|"
    r"facility|store|branch|shipper|consignee)s?(?![a-z])"
)
COUNTED = (
    "order|item|product|variant|invoice|booking|reservation|confirmation|ticket|case|load|shipment|tracking|"
    "transaction|serial|policy|claim|sku|ref|reference|code|amount|total|price|balance|cost|fee|paid|usd|cent|"
    "quantity|count|size|byte|time|timestamp|created|updated|expire"
)
"""Words that show a long number to be a thing's id or an amount, in a field's name or just before it in text."""
OWNERS = f"{_PERSON}|session|conversation|thread|chat|call|wa|whatsapp|sms|visitor|lead"
"""Those whose id is often someone's phone, card or social security number."""
_IS_COUNTED = re.compile(rf"(?:^|_)(?:{COUNTED})s?(?:_(?:ids?|numbers?|no|at))?$")
_IS_OWNED = re.compile(rf"(?:^|_)(?:(?:{OWNERS})s?(?:_?(?:id|ref|reference|code|key|num|number|no)s?)?|uid)$")
_DIALLED = re.compile(r"\+?[\d ().-]{7,20}")
_WORD = r"[^\W\d_]+(?:['’.-][^\W\d_]+)*\.?"
_WORDS = re.compile(rf"{_WORD}(?:,? {_WORD}){{0,4}}")


@lru_cache(maxsize=4096)
def snake(key: str) -> str:
    """`dateOfBirth` and `Date of birth` as `date_of_birth`."""
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key)).strip("_").lower()


@lru_cache(maxsize=4096)
def _kind_of_key(key: str) -> Kind | None:
    return next((kind for kind, pattern in _KINDS if pattern.search(key)), None)


def is_counted(path: tuple[str, ...]) -> bool:
    """Whether the field holds an amount or the id of a known kind of thing, as `order_id` and `order.id` do."""
    return bool(_IS_COUNTED.search("_".join(path[-2:])))


def is_someones_id(path: tuple[str, ...], beside: Collection[str]) -> bool:
    """Whether it is the id of a person, an account or a session: `customer_ref`, `user.id`, or `id` beside a name."""
    if path[-1:] == ("id",) and not is_counted(path) and any(map(_tells_of_a_person, map(snake, beside))):
        return True
    return bool(_IS_OWNED.search("_".join(path[-2:])))


def _tells_of_a_person(key: str) -> bool:
    return "mail" in key or _kind_of_key(key) in ("birth_date", "phone")


def is_at_home(path: tuple[str, ...]) -> bool:
    """Whether an address here may be a person's, and not that of a flight, a load or a shop."""
    return not NOBODYS_HOME.search("_".join(path[-3:]))


def kind_of(value: str, path: tuple[str, ...], beside: Collection[str]) -> Kind | None:
    """What the value at the end of `path` is. `beside` has the keys of the object that holds it."""
    key, parent = ("", "", *path)[-1], ("", "", *path)[-2]
    if _kind_of_key(parent) == "address" and _ADDRESS_LINE.fullmatch(key):
        return "address"
    if _TOWN.search(key):
        in_address = "address" in map(_kind_of_key, (parent, *map(snake, beside))) or "line1" in beside
        return "town" if (in_address or _IS_PERSON.search(f"{parent}_{key}")) and is_at_home(path) else None
    if key.endswith(("caller_id", "callerid")) and _DIALLED.fullmatch(value):
        return "phone"
    if key in ("number", "no"):
        around = _kind_of_key(parent)
        return around if around in ("phone", "card", "private") else _kind_of_key(f"{parent.removesuffix('s')}_{key}")
    if kind := _kind_of_key(key):
        return kind
    if not _WORDS.fullmatch(value):
        return None
    if parent.endswith("name") and key in ("first", "last", "middle", "given", "family", "full"):
        return "name"
    full_name = " " in value and value[0].isupper() and value.split()[-1][0].isupper()
    if key not in ("name", "names"):
        about_a_person = _IS_PERSON.fullmatch(key) or key.endswith(("_name", "_by"))
        return "name" if full_name and about_a_person and not _IS_THING.search(key) else None
    if _IS_THING.search(parent):
        return None
    others = [snake(other) for other in beside]
    if _IS_PERSON.search(parent) or any(map(_tells_of_a_person, others)):
        return "name"
    if any(re.fullmatch(r"(?:product|item)_id|sku|price|variants|kwargs|arguments", other) for other in others):
        return None
    return "name" if full_name or any(_kind_of_key(other) in ("handle", "address") for other in others) else None
