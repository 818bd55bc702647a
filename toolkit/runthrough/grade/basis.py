"""What a run is graded by, and whether that has changed since."""

import json
import sys
from collections.abc import Callable, Iterable
from functools import cached_property

import polars as pl

from runthrough.errors import InputError
from runthrough.spec.code import code_hash, load_function
from runthrough.spec.folder import Spec
from runthrough.spec.hashes import digest
from runthrough.spec.rules import Rule
from runthrough.spec.scenarios import Scenario
from runthrough.spec.version_files import FROZEN, bytes_hash
from runthrough.spec.versions import same_versions
from runthrough.spec.yaml import Place
from runthrough.store.folders import RunFolder, Store
from runthrough.store.grade_tables import GRADINGS, RULES
from runthrough.store.run_tables import PLAN, REPLACED
lazy from runthrough.spec.knowledge_documents import knowledge_files

_DECIDES = {"tool", "each", "bindings", "when", "must", "secret", "judge", "python", "retrieval"}
_GRADED = {"id", "critical", "expect", "rules", "reference", "questions", "other_changes"}


def rule_function(rule: Rule, spec: Spec) -> Callable[..., object]:
    """The function of a `python` rule."""
    try:
        return load_function(spec.root, rule.python or "")
    except InputError as error:
        raise rule.place.at("python").error(str(error)) from None


def rule_hash(rule: Rule, spec: Spec) -> str:
    """Changes with anything that the rule's verdicts depend on, and not with its wording, source or severity."""
    config = spec.config
    records = [binding.record for binding in rule.bindings.values()] + [(rule.secret or "").partition(".")[0]]
    parts: list[object] = [
        rule.model_dump(mode="json", include=_DECIDES, exclude_defaults=True),
        {name: [each.key, each.shown_by] for name, each in config.records.items() if name in records},
        config.timezone,
        config.traces.now,
    ]
    if rule.secret:
        parts += [spec.procedure, sorted(other.secret for other in spec.rules if other.secret)]
    if rule.python:
        parts.append(code_hash(spec.root, sys.modules[rule_function(rule, spec).__module__]))
    return digest(*parts)


def lags(run: RunFolder) -> bool:
    """Whether its latest grading lacks conversations: new ones, or those whose fuller copies were since removed."""
    if (graded := run.graded) is None or graded["parts"] != len(run.parts()):
        return True
    named: dict[str, str] = json.loads(graded["replaced_by"] or "{}")
    others = Store(run.path.parents[1]).folders() if named else []
    return named != _started(each for each in others if each.path.name in named)


def replaced_by(store: Store, run: RunFolder) -> str:
    """The other imports that may replace some of this run's conversations, as `gradings` holds them."""

    def replaces_some(other: RunFolder) -> bool:
        ids = other.read(REPLACED)["conversation_id"].sort().to_list()
        return bool(ids) and any(part.may_hold(ids) for part in run.parts())

    others = store.folders() if run.info["origin"] == "production" else []
    imports = (each for each in others if each.path != run.path and each.info["origin"] == "production")
    return json.dumps(_started(filter(replaces_some, imports)))


def _started(runs: Iterable[RunFolder]) -> dict[str, str]:
    """The time tells a run from a later one of the same name."""
    return {run.path.name: run.info["started_at"].isoformat() for run in runs}


class Basis:
    """Today's rules, and for each scenario played the version that its conversations can be graded by."""

    def __init__(self, spec: Spec, run: RunFolder) -> None:
        self.spec, self.run = spec, run
        self.plan = run.read(PLAN)

    @cached_property
    def scenarios(self) -> dict[str, Scenario]:
        """A draft as it now stands, where it would play the same. Else its expectations may not fit, so as played.

        A published version is always as played, and the run of one version is never graded by another.
        """
        played = self.plan.filter(pl.col("scenario").is_not_null())
        drafts = played.filter(~pl.col("state").is_in(FROZEN))
        today = same_versions(self.spec, dict(drafts.select("scenario_id", "version").iter_rows()))
        return {
            name: today[name]
            if name in today and today[name].play_hash == play_hash
            else Scenario.parse(json.loads(text), Place(f'the run "{self.run.run_id}"'))
            for name, play_hash, text in played.select("scenario_id", "play_hash", "scenario").iter_rows()
        }

    @cached_property
    def rules(self) -> pl.DataFrame:
        """The run's rows of `rules`."""
        return RULES.frame(
            {
                "run_id": self.run.run_id,
                "rule_id": rule.id,
                "position": position,
                "rule_hash": rule_hash(rule, self.spec),
                "text": rule.text,
                "severity": rule.severity,
                "hard": rule.hard,
                "state": rule.state,
                "definition": rule.model_dump_json(by_alias=True, exclude_defaults=True),
            }
            for position, rule in enumerate(self.spec.rules)
        )

    @cached_property
    def truths(self) -> dict[str, str]:
        """For each scenario, a hash of what it alone is graded by."""
        return {
            name: digest(
                each.model_dump(mode="json", include=_GRADED, exclude_defaults=True), each.questions and self._knowledge
            )
            for name, each in self.scenarios.items()
        }

    @cached_property
    def hash(self) -> str:
        return digest(self.rules.drop("run_id").rows(), self.truths, self._knowledge)

    @cached_property
    def _knowledge(self) -> list[str]:
        """Read only where a verdict can depend on it."""
        asks = any(each.questions for each in self.scenarios.values())
        if not (asks or any(rule.checker == "retrieval" for rule in self.spec.rules)):
            return []
        return [digest(label, bytes_hash(file.read_bytes())) for label, file in knowledge_files(self.spec).items()]

    @property
    def is_current(self) -> bool:
        return not lags(self.run) and self.run.read(GRADINGS)["basis"][0] == self.hash
