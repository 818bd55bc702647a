"""The events at which a rule is checked, growing a join for each binding."""

import re
from collections.abc import Sequence

from runthrough.conditions.parse import ConditionError
from runthrough.conditions.scope import Scope
from runthrough.conditions.terms import Term
from runthrough.errors import did_you_mean
from runthrough.grade.batch import END, SAID, view_of
from runthrough.grade.event_names import DOUBTS, event_names
from runthrough.spec.rules import Rule

CONTEXTS = "contexts"
"""The name under which a query finds each conversation's `context`, by `c`."""

# A position orders events by when the agent had them, then by `seq`, then by place in a list of records.
POSITION = "(({seen}::bigint << 40) + ({seq}::bigint << 20))"
HERE = "((seq::bigint + 1 << 40) - 1)"
"""The last position that the agent had at this event."""


class RuleScope(Scope):
    """Also keeps what the query needs around it: named subqueries, events and records."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        words = set(re.findall(r"\w+", " ".join(rule.expressions).lower()))
        self.said, self.with_context = [name for name in SAID if name in words], "context" in words
        self.targets: list[Sequence[str]] = []
        self.records: set[str] = set()
        self.subqueries: list[str] = []
        self.bound: dict[str, Term] = {}
        self._own = event_names("")
        self.sites = {"call": rule.tool, "message": ["agent"], "conversation": [END]}[rule.site]
        sites = self.events(self.sites)
        own_call = "and kind = 'tool_call' and tool is not null" if rule.site == "call" else ""
        super().__init__(f"(select * from {sites} where not history {own_call})", self._resolve)

    def events(self, targets: Sequence[str]) -> str:
        self.targets.append(targets)
        view = view_of(targets)
        return f"(select * from {view} join {CONTEXTS} using (c))" if self.with_context else view

    def near_sites(self, relation: str) -> str:
        """The relation's rows in conversations where the rule is checked. An ASOF join sorts all that it is given."""
        return f"(select * from {relation} where c in (select c from {view_of(self.sites)}))"

    def subquery(self, sql: str, *, shared: bool = True) -> str:
        name = f"_q{next(self.numbers)}"
        self.subqueries.append(f"{name} as {'' if shared else 'not materialized '}({sql})")
        return name

    def name_rows(self) -> str:
        """Give the rows so far a name, so that a subquery can read them too."""
        self.relation = self.subquery(f"select * from {self.rows()}")
        return self.relation

    def join(self, columns: str, joins: str) -> None:
        """Add columns from joins to the rows so far, which the joins know as `here`."""
        self.relation = f"(select here.*, {columns} from {self.rows()} here {joins})"

    def lookup(self, name: str, own: dict[str, Term]) -> Term:
        """A binding or one of `own`."""
        if term := self.bound.get(name.lower()) or own.get(name.lower()):
            return term
        if name.lower() in (later.lower() for later in self.rule.bindings):
            raise ConditionError(f'"{name}" is bound further down. A binding can use only those above it.')
        hint = did_you_mean(name, [*own, *self.bound])
        if "mean" not in hint:
            hint = f" Text goes in single quotes, and an argument is args.{name}.{hint}"
        raise ConditionError(f'no name "{name}".{hint}')

    def _resolve(self, name: str) -> Term:
        if name.lower() in ("args", "result", "error", "tool") and self.rule.site != "call":
            raise ConditionError(f'only a call has "{name}", and this rule is checked on each {self.rule.site}.')
        if name.lower() == "text" and self.rule.site != "message":
            raise ConditionError('only a message has "text". Use agent_said or caller_said, or each: message.')
        if name.lower() in DOUBTS:
            self.doubt(*DOUBTS[name.lower()])
        return self.lookup(name, self._own)
