"""Which rules the suite puts in play."""

from runthrough.author.draft.verifier import checked_hash
from runthrough.spec.folder import Spec
from runthrough.spec.hashes import digest
from runthrough.spec.rules import Rule
from runthrough.spec.scenarios import Scenario
from runthrough.store.draft_tables import latest_drafts
from runthrough.store.folders import Store
from runthrough.verify.trials import replayed


def in_play(spec: Spec, store: Store) -> set[str]:
    """The rules that a reference is checked by, or that a generated scenario's careless way was shown to reach."""
    names = {name for played in replayed(spec).values() for name in played.scores}
    shown = {row["evidence"].get("tempts") for row in latest_drafts(store, "scenario").values()}
    rules = {rule.id: rule for rule in spec.rules}
    aimed = ((each, rules[each.target]) for each in spec.scenarios if each.target in rules)
    return names | {rule.id for each, rule in aimed if temptation(each, rule) in shown}


def temptation(scenario: Scenario, rule: Rule) -> str:
    """Changes with either, after which the careless way shows nothing."""
    return digest(scenario.id, scenario.opening, scenario.given, scenario.rules, checked_hash(rule))
