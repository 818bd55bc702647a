"""The `record` binding: from the world in a rehearsal, as last shown to the agent in a trace."""

import json
import re
from collections.abc import Sequence

import polars as pl

from runthrough.conditions.compiler import compile_value
from runthrough.conditions.lists import list_of
from runthrough.conditions.parse import ConditionError, literal
from runthrough.conditions.reading import read
from runthrough.conditions.terms import Term, document
from runthrough.grade.batch import Batch
from runthrough.grade.event_names import LOST_END
from runthrough.grade.rule_scope import HERE, POSITION, RuleScope
from runthrough.spec.config import Records
from runthrough.spec.hashes import digest
from runthrough.spec.rules import Binding, Rule

SEEDS = "seeds"
"""The name under which a rehearsal's seed records are offered to queries."""
_UNSEEN = "before this, the agent had not been shown"


def bind_record(scope: RuleScope, name: str, binding: Binding, records: Records, *, production: bool) -> Term:
    assert binding.record is not None and binding.key is not None
    scope.records.add(binding.record)
    terms = [compile_value(scope, text) for text in binding.key]
    key = terms[0] if len(terms) == 1 else list_of(scope, [read(scope, term, "field") for term in terms])
    fields = len(records.key)
    if fields > 1 and (key.type not in ("list", "field") or len(terms) not in (1, fields)):
        raise ConditionError(
            f"{binding.record} has the key {', '.join(records.key)}. Give one value for each, as a list."
        )
    value = scope.let(read(scope, key, "field").sql)
    column = f"_b{next(scope.numbers)}_record"

    def lookup(key_text: str) -> tuple[str, str]:
        # An ASOF join would say the same, but it sorts whole records.
        joins = (
            f"left join {_versions(binding.record or '')} version on c = version._c and {key_text} = version._key "
            f"and {HERE} >= version._position and {HERE} < version._until"
        )
        if production:
            return "version._record", joins
        joins += f" left join {SEEDS} seed on seed.records = {literal(binding.record or '')} and {key_text} = seed.key"
        return f"case when {key_text} is not null then coalesce(version._record, seed.value, 'null') end", joins

    if _only_fields_are_read(scope.rule, name) and (fields > 1 or key.type != "list"):
        key_text = scope.let(_key_text(value, fields))
        record, joins = lookup(key_text)
        scope.join(f"{record} as {column}", joins)
    else:
        many = scope.let(f"starts_with({value}::varchar, '{'[[' if fields > 1 else '['}') or {value}::varchar = '[]'")
        keys = f"case when {many} then rt_list({value}) else [{value}] end"
        texts = scope.let(f"list_transform({keys}, lambda one: {_key_text('one', fields)})")
        key_text = f"rt_whole({texts})"
        record, joins = lookup("_one")
        each = (
            f"(select c, seq, unnest({texts}) as _one, generate_subscripts({texts}, 1) as _n from {scope.name_rows()})"
        )
        found = scope.subquery(
            f"select c as _c, seq as _seq, rt_whole(list({record} order by _n)) as _all "
            f"from {each} {joins} group by c, seq"
        )
        as_list = f"case when len({texts}) = 0 then '[]' else '[' || array_to_string(_all, ',') || ']' end"
        picked = f"case when {many} then {as_list} else _all[1] end"
        scope.join(f"{picked} as {column}", f"left join {found} on c = _c and seq = _seq")

    if scope.rule.site == "conversation":
        scope.doubt("lost_end", literal(f"{name}: {LOST_END}"))
        column = scope.let(f"case when not lost_end then {column} end")
    which = f"{literal(f' {binding.record} ')} || rt_show({value})"
    scope.doubt(
        f"{key_text} is null", literal(f"{name}: its key {', '.join(binding.key)} is missing or cannot be read")
    )
    unseen, missing = (literal(f"{name}: {what}") for what in (_UNSEEN, "there is no"))
    scope.doubt(
        f"coalesce({column} = 'null', true)", f"case when {column} is null then {unseen} else {missing} end || {which}"
    )
    return document(column, name)


def provide_versions(batch: Batch, name: str, sites: Sequence[Sequence[str]]) -> None:
    """Offer queries each state of these records that a conversation saw or made, by position.

    `sites` are the targets of the rules that need them; results that come after the last of them are not parsed.
    """
    if batch.production:
        versions = _shown(batch, batch.config.records[name], sites)
    else:
        batch.register("changes", batch.changes)
        versions = batch.query(
            f"select c as _c, key as _key, {POSITION.format(seen='(seq + 1)', seq=0)} as _position, "
            f"coalesce(\"after\", 'null') as _record from changes where records = {literal(name)}"
        )
    replaced = pl.all_horizontal(pl.col(column) == pl.col(column).shift(-1) for column in ("_c", "_key"))
    until = pl.when(replaced).then(pl.col("_position").shift(-1)).otherwise(pl.Int64.max())
    versions = versions.sort("_c", "_key", "_position", maintain_order=True).with_columns(_until=until)
    batch.register(_versions(name), versions)


def _versions(name: str) -> str:
    return f"versions_{digest(name)}"


def _shown(batch: Batch, records: Records, sites: Sequence[Sequence[str]]) -> pl.DataFrame:
    checked = pl.concat(batch.events_of(targets).select("c", "seq") for targets in sites).group_by("c").max()
    last_check = pl.repeat(-1, batch.conversations.height, dtype=pl.Int64, eager=True).scatter(*checked)
    needed = pl.col("answered_at") <= pl.lit(last_check).gather("c")
    shown = [
        "select 0::uinteger as c, 0::bigint as _position, 0::uinteger as _row, '' as args, '' as _record where false"
    ]
    for steps in {tuple(source.steps) for source in records.shown_by}:
        tools = [source.tool for source in records.shown_by if tuple(source.steps) == steps]
        results = batch.events_of(tools).select("row", "c", "seq", "answered_at", "tool", "args", "result")
        batch.register(
            view := f"results_{digest([tools, steps])}", results.filter(needed).drop_nulls(["tool", "result"])
        )
        position = POSITION.format(seen="answered_at", seq="seq")
        if not steps:
            shown.append(f"select c, {position}, row, args, result from {view} where starts_with(result, '{{')")
            view += " where not starts_with(result, '{')"
        found = _spread("[json_extract(result, '$')]")
        for step in steps:
            found = _spread(f"list_transform({found}, lambda one: {document('one', '').member(step).sql})")
        shown.append(
            f"select c, _at + generate_subscripts(_found, 1), null, args, unnest(_found)::varchar "
            f"from (select c, {position} as _at, args, {found} as _found from {view})"
        )
    own = [_own_field(field) for field in records.key]
    argued = [document("args", "").member(field).sql for field in records.key]
    keys = ", ".join(f"{sql} as _own{n}" for n, sql in enumerate(own))
    key = " || chr(31) || ".join(f"coalesce(rt_id(_own{n}), rt_id({sql}))" for n, sql in enumerate(argued))
    # A record that lacks its key takes it from the call. Written in as text, it spares parsing the record again.
    lacking = ", ".join(
        f"case when _own{n} is null then {literal(json.dumps(field) + ':')} || {sql} end"
        for n, (field, sql) in enumerate(zip(records.key, argued, strict=True))
    )
    rest = r"case when regexp_matches(_record, '^\{\s*\}') then '}' else ',' || ltrim(_record, '{') end"
    lacks_key = " or ".join(f"_own{n} is null" for n in range(len(own)))
    versions = batch.query(
        f"select c as _c, {key} as _key, _position, _row, "
        f"case when {lacks_key} then '{{' || nullif(concat_ws(',', {lacking}), '') || {rest} "
        f"when _row is null then _record end as _record "
        f"from (select *, {keys} from ({' union all '.join(shown)}) where starts_with(_record, '{{'))"
    )
    # A result that is the record just as it stands comes back as its row, and so is never copied.
    whole = batch.events["result"].gather(versions["_row"])
    return versions.select("_c", "_key", "_position", pl.col("_record").fill_null(whole))


def _own_field(field: str) -> str:
    """SQL for a field of `_record`. A key mostly comes first, and there it is read without parsing the rest."""
    first = rf'^\{{\s*{re.escape(json.dumps(field))}\s*:\s*("[^"\\]*"|[1-9]\d{{0,14}})\s*[,}}]'
    parsed = document("_record", "").member(field).sql
    return f"coalesce(nullif(regexp_extract(_record, {literal(first)}, 1), ''), {parsed}::varchar)"


def _spread(values: str) -> str:
    """A list of JSON values with the items of those that are lists in their place."""
    return f"flatten(list_transform({values}, lambda value: coalesce(rt_list(value), [value])))"


def _key_text(value: str, fields: int) -> str:
    """The key of one record as text; the SQL twin of `spec.keys.key_text`."""
    if fields == 1:
        return f"case when not rt_is_nested({value}) then rt_plain_id({value}) end"
    parts = f"rt_whole(list_transform(rt_list({value}), lambda part: rt_id(part)))"
    return f"case when json_array_length({value}) = {fields} then array_to_string({parts}, chr(31)) end"


def _only_fields_are_read(rule: Rule, name: str) -> bool:
    """Whether the rule takes the binding for one record, which spares the query the work of a list."""
    other_use = rf"(?i)(?<![\w.]){name}\b(?!\s*\.|\s+is\b)"
    return not any(re.search(other_use, text) for text in rule.expressions)
