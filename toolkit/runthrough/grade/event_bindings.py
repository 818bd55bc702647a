"""The bindings that look at other events: `last`, `next`, `count`, `sum` and `all`.

Each is one ASOF join to the events that surely qualify, and one look at the few that might: those whose result
was lost, or whose `same`, `where` or `of` cannot be read.
"""

from dataclasses import replace

from runthrough.conditions.compiler import compile_condition, compile_value
from runthrough.conditions.parse import ConditionError, literal, names_in
from runthrough.conditions.reading import read
from runthrough.conditions.scope import Scope
from runthrough.conditions.terms import NUMBER, Term
from runthrough.grade.event_names import (
    COLUMNS,
    IS_CALL,
    LOST_END,
    LOST_START,
    SUCCEEDED,
    event_members,
    event_names,
)
from runthrough.grade.rule_scope import HERE, POSITION, RuleScope
from runthrough.spec.rules import Binding

# A larger term could overflow a running total, which would fail the query and not just the check.
_LARGEST_TERM = 10**14


def bind_events(scope: RuleScope, name: str, binding: Binding) -> Term:
    return _Binding(scope, name, binding).term()


class _Binding:
    def __init__(self, scope: RuleScope, name: str, binding: Binding) -> None:
        if binding.same and scope.rule.site != "call":
            raise ConditionError(f"same compares with this call's arguments, and a {scope.rule.site} has none.")
        self.scope, self.name, self.binding, self.kind = scope, name, binding, binding.kind
        self.prefix = f"_b{next(scope.numbers)}_"
        self.key = _same_key(scope, binding)
        # A `where` or `of` that uses an earlier binding has its own answer at each event being checked.
        used = {name.lower() for text in (binding.where, binding.of) if text for name in names_in(text)}
        self.per_event = bool(used & scope.bound.keys())
        self.candidates = self._candidates()

    def term(self) -> Term:
        return self._nearest() if self.kind in ("last", "next") else self._running()

    def _candidates(self) -> str:
        """The events looked at, each with `sure`: true, or NULL if it only might qualify."""
        scope, binding, e = self.scope, self.binding, f"_e{next(self.scope.numbers)}_"
        rows = f'(select columns(*) as "{e}\\0" from {scope.near_sites(scope.events(binding.targets))})'
        if self.per_event:
            rows = f"(select * from {scope.name_rows()} join {rows} on c = {e}c)"
        names = event_names(e)
        inner = Scope(rows, lambda name: scope.lookup(name, names), numbers=scope.numbers)
        key = _same_key(inner, binding)
        tests = [SUCCEEDED.format(e), f"nullif({e}tool is not null or not {IS_CALL.format(e)}, false)"]
        tests += [compile_condition(inner, binding.where).sql] if binding.where else []
        term = read(inner, compile_value(inner, binding.of), "number").sql if binding.of else "1"
        tests += [f"nullif({key} is not null, false)", f"nullif(abs({term}) < {_LARGEST_TERM}, false)"]
        position = f"{e}seq"
        if self.kind == "last":
            position = POSITION.format(seen=f"coalesce({e}answered_at, {e}seq + 1)", seq=f"{e}seq")
        return scope.subquery(
            f"select * from (select {e}c as _c, {'seq' if self.per_event else 0} as _owner, {key} as _key, "
            f"{position} as _position, {term} as _term, {' and '.join(f'({test})' for test in tests)} as _sure, "
            f"{', '.join(f'{e}{column} as _{column}' for column in COLUMNS)} from {inner.rows()})",
            shared=False,
        )

    def _join(self, sure: str, columns: list[str]) -> tuple[str, str]:
        """Join the nearest of `sure`. Gives SQL for whether any doubtful event is in range, and any is nearer."""
        p, key = self.prefix, self.key
        here, towards = {"last": (HERE, ">="), "next": ("seq", "<")}.get(self.kind, ("seq", ">"))
        owner = "and seq = {}._owner" if self.per_event else ""
        same = f"and {key} = sure._key" if self.binding.same else ""
        made = f"case when {IS_CALL.format('_')} then _step else 0 end"
        self.scope.join(
            ", ".join(
                [*(f"sure._{column} as {p}{column}" for column in ["position", *columns]), f"_doubts as {p}doubts"]
            ),
            f"asof left join {sure} sure on c = sure._c {owner.format('sure')} {same} "
            f"and {here} {towards} sure._position "
            f"left join (select _c, _owner, list({{'at': _position, 'key': _key, 'made': {made}}}) as _doubts "
            f"from {self.candidates} where _sure is null group by all) doubtful "
            f"on c = doubtful._c {owner.format('doubtful')}",
        )
        in_range = f"{here} {towards} d.at and coalesce(d.key = {key}, true)"
        in_range += " and d.made < step" if self.kind == "last" else ""
        nearer = f"{in_range} and coalesce(d.at {towards} {p}position, true)"
        any_doubt, nearer_doubt = (
            self.scope.let(f"coalesce(len(list_filter({p}doubts, lambda d: {test})) > 0, false)")
            for test in (in_range, nearer if self.kind in ("last", "next") else in_range)
        )
        self.scope.doubt(f"{nearer_doubt} and lost_start", literal(f"{self.name}: {LOST_START}"))
        what = f"{'a later' if self.kind == 'next' else 'an earlier'} {self._targets}"
        self.scope.doubt(nearer_doubt, literal(f"{self.name}: {what} cannot be read, or its result is missing"))
        return any_doubt, nearer_doubt

    def _nearest(self) -> Term:
        scope, p = self.scope, self.prefix
        any_doubt, nearer_doubt = self._join(f"(select * from {self.candidates} where _sure)", list(COLUMNS))
        found = f"{p}kind is not null"
        lost = self._lost(unless=found)
        absent = scope.let(
            f"case when {found} then false when not ({any_doubt} or {lost} or {self.key} is null) then true end"
        )
        # Known to exist is less than known to be this one: a doubtful or lost event may be nearer.
        settled = scope.let(f"not ({nearer_doubt} or {self._lost_since})")
        q = f"_b{next(scope.numbers)}_"
        scope.join(", ".join(f"case when {settled} then {p}{column} end as {q}{column}" for column in COLUMNS), "")
        same = f" with the same {', '.join(self.binding.same)}" if self.binding.same else ""
        where = f" where {self.binding.where.strip()}" if self.binding.where else ""
        none = literal(f"no {self._targets}{same}{where} came {'after' if self.kind == 'next' else 'before'} this")
        scope.doubt(absent, f"{literal(f'{self.name} is null: ')} || {none}")
        members = event_members(q, missing=f"nullif({absent}, false)")
        return Term(f"{q}kind", "event", self.name, absent=absent, members=members, when_absent=none)

    def _running(self) -> Term:
        p, same = self.prefix, "partition by _c, _owner, _key"
        event = ", ".join(f"'{name}', _{name}{'::json' * (name in ('args', 'result'))}" for name in COLUMNS[:6])
        total = {"sum": "sum(_term)"}.get(self.kind, "count(*)")
        rows = f"select *, {total} over ({same} order by _position) as _total from {self.candidates} where _sure"
        any_doubt, _ = self._join(f"({rows})", ["total"])
        total = f"coalesce({p}total, 0)"
        known = self.scope.let(f"not ({any_doubt} or {self._lost()} or {self.key} is null)")
        if self.kind != "all":
            term = Term(self.scope.let(f"case when {known} then {total}::{NUMBER} end"), "number", self.name)
            return replace(term, floor=f"{total}::{NUMBER}") if self.kind == "count" else term
        self.scope.join(
            f"_events as {p}events",
            f"left join (select _c, _owner, _key, list(json_object({event}) order by _position) as _events "
            f"from {self.candidates} where _sure group by all) whole "
            f"on c = _c and {self.key} = _key and {'seq' if self.per_event else 0} = _owner",
        )
        return Term(self.scope.let(f"case when {known} then coalesce({p}events, [])[1:{total}] end"), "list", self.name)

    def _lost(self, *, unless: str = "false") -> str:
        """SQL for whether the part of the conversation that it looks through was lost."""
        near, reason = ("lost_end", LOST_END) if self.kind == "next" else ("lost_start", LOST_START)
        self.scope.doubt(f"{near} and not ({unless})", literal(f"{self.name}: {reason}"))
        self.scope.doubt(self._lost_since, literal(f"{self.name}: {LOST_END}"))
        return f"({near} or {self._lost_since})"

    @property
    def _lost_since(self) -> str:
        """A rule on the whole conversation looks back from its end, so a lost end is in its past."""
        return "lost_end" if self.scope.rule.site == "conversation" else "false"

    @property
    def _targets(self) -> str:
        messages = {"caller": "caller message", "agent": "agent message"}
        return " or ".join(messages.get(target, f"successful {target}") for target in self.binding.targets)


def _same_key(scope: Scope, binding: Binding) -> str:
    """The `same` arguments of the scope's event as one text, NULL if any cannot be read."""
    parts = []
    for path in binding.same:
        term = scope.resolve("args")
        for step in path.removeprefix("args.").split("."):
            term = term.member(step)
        parts.append(read(scope, term, "id").sql)
    return scope.let(" || chr(31) || ".join(parts)) if parts else "''"
