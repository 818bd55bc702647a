"""`rules.yaml`: rules, their bindings and sources, and waived sentences."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from runthrough.spec.judge import Judge
from runthrough.spec.model import Model, OneOrMore, Sql, invalid
from runthrough.spec.retrieval import Retrieval

Severity = Literal["critical", "high", "medium", "low", "advisory", "info"]
SPEAKERS = ("caller", "agent")
_CHECKERS = ("must", "secret", "judge", "retrieval", "python")
_OVER_EVENTS = ("last", "next", "count", "sum", "all")


class Source(Model):
    """Why a rule or expectation exists: an exact quote from a document, or another origin."""

    file: str | None = None
    quote: str | None = Field(None, min_length=1)
    asked: str | None = None
    tool: str | None = None
    scenario: str | None = None
    brief: str | None = None

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        self.exactly_one("file", "asked", "tool", "scenario", "brief", what="a source")
        if self.file is not None and self.quote is None:
            raise invalid("a source with a file needs the exact quote from it.")
        return self


class Binding(Model):
    """A name under `with`."""

    last: OneOrMore[str] | None = Field(None, min_length=1)
    next: OneOrMore[str] | None = Field(None, min_length=1)
    count: OneOrMore[str] | None = Field(None, min_length=1)
    sum: OneOrMore[str] | None = Field(None, min_length=1)
    all: OneOrMore[str] | None = Field(None, min_length=1)
    record: str | None = None
    value: Sql | None = None
    ask: str | None = None
    of: Sql | None = None
    key: OneOrMore[Sql] | None = None
    same: OneOrMore[str] = []
    where: Sql | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        self.exactly_one(*_OVER_EVENTS, "record", "value", "ask", what="a binding")
        for kind, partner in ("sum", "of"), ("record", "key"):
            if (getattr(self, kind) is None) != (getattr(self, partner) is None):
                raise invalid(f"{kind} and {partner} go together.")
        if (self.same or self.where) and not self.targets:
            raise invalid(f"same and where go with {', '.join(_OVER_EVENTS)}, not with {self.kind}.")
        if self.same and set(self.targets) & set(SPEAKERS):
            raise invalid("same compares arguments, and messages have none. Use where.", key="same")
        return self

    @property
    def kind(self) -> str:
        return next(kind for kind in (*_OVER_EVENTS, "record", "value", "ask") if getattr(self, kind) is not None)

    @property
    def targets(self) -> list[str]:
        """The tools, or `caller` and `agent`, whose events it looks at."""
        return self.last or self.next or self.count or self.sum or self.all or []


class Rule(Model):
    """One requirement of the procedure: where it is checked, and how."""

    id: str = Field(pattern=r"^[^\s:]+( [^\s:]+)*$")
    text: str
    source: OneOrMore[Source] = Field(min_length=1)
    severity: Severity = "high"
    state: Literal["awaiting_review", "approved"] = "approved"
    tool: OneOrMore[str] = []
    each: Literal["message", "conversation"] | None = None
    bindings: dict[str, Binding] = Field({}, alias="with")
    when: Sql | None = Field(None, alias="if")
    must: Sql | None = None
    secret: str | None = None
    judge: Judge | None = None
    retrieval: Retrieval | None = None
    python: str | None = None
    soft: bool = False

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        if isinstance(value, dict) and str(value.get("soft")).lower() in ("true", "yes", "on", "1"):
            return {"severity": "advisory"} | value
        return value

    @model_validator(mode="after")
    def _one_checker_and_site(self) -> Self:
        self.exactly_one(*_CHECKERS, what="a rule")
        if self.soft and self.hard:
            raise invalid(f"a soft rule cannot have the severity {self.severity}. Remove one of the two.", key="soft")
        if self.tool and self.each:
            raise invalid("a rule is checked on calls of a tool or on each message or conversation, not both.")
        if self.must is not None and not (self.tool or self.each):
            raise invalid("say where this is checked: tool: NAME, each: message or each: conversation.")
        if self.retrieval is not None and self.site == "message":
            raise invalid("retrieval is checked on calls of a tool or on each conversation.", key="each")
        if self.secret is not None and self.site != "message":
            raise invalid("a secret is checked on each agent message. Remove tool and each.", key="secret")
        if self.secret is not None and "." not in self.secret:
            raise invalid("a secret is written RECORDS.FIELD, such as orders.cost.", key="secret")
        return self

    @property
    def hard(self) -> bool:
        """Whether breaking it fails a conversation."""
        return self.severity not in ("advisory", "info")

    @property
    def checker(self) -> str:
        return next(kind for kind in _CHECKERS if getattr(self, kind) is not None)

    @property
    def expressions(self) -> list[str]:
        """Every piece of SQL in it."""
        inner = (
            text for each in self.bindings.values() for text in (each.value, each.where, each.of, *(each.key or ()))
        )
        return [text for text in (self.when, self.must, *inner) if text]

    @property
    def site(self) -> Literal["call", "message", "conversation"]:
        """Where it is checked."""
        return "call" if self.tool else self.each or ("message" if self.secret else "conversation")


class Waiver(Model):
    """A sentence of the procedure that deliberately has no rule."""

    quote: str = Field(min_length=1)
    reason: str
    file: str | None = None
