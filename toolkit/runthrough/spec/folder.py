"""A project's folder as one object, each part read when it is first needed."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any

from runthrough.errors import InputError, did_you_mean
from runthrough.spec.config import Config
from runthrough.spec.documents import read_document
from runthrough.spec.model import Model, refuse_repeats
from runthrough.spec.rules import Rule, Waiver
from runthrough.spec.scenarios import Scenario
from runthrough.spec.seeds import Seeds, read_seeds
from runthrough.spec.suites import Schedule, Suite
from runthrough.spec.transaction import settle
from runthrough.spec.yaml import Place, read_yaml

CONFIG_FILE = "runthrough.yaml"


class Spec:
    """What people wrote, as it was when read. Make a new one to see later edits."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        if not (self.root / CONFIG_FILE).is_file():
            raise InputError(
                f"{root} has no {CONFIG_FILE}. Name the project's folder, or start one: runthrough init DIR"
            )
        if re.search("[\ud800-\udfff]", str(self.root)):  # polars and DuckDB cannot open such a path
            raise InputError(f"Python does not read the path {self.root} as UTF-8. Set PYTHONUTF8=1, or rename it.")
        settle(self.root)

    @cached_property
    def config(self) -> Config:
        value, place = read_yaml(self.root / CONFIG_FILE, label=CONFIG_FILE)
        return Config.parse({} if value is None else value, place)

    @cached_property
    def rules(self) -> list[Rule]:
        rules = parse_all(Rule, self._rule_files, "rules")
        refuse_repeats(((rule.id, rule.place.at("id")) for rule in rules), what="rule id")
        return rules

    @cached_property
    def waived(self) -> list[Waiver]:
        return parse_all(Waiver, self._rule_files, "waived")

    @cached_property
    def scenarios(self) -> list[Scenario]:
        scenarios = parse_all(Scenario, self.files("scenarios"), "scenarios")
        refuse_repeats(((scenario.id, scenario.place.at("id")) for scenario in scenarios), what="scenario id")
        return scenarios

    @cached_property
    def suites(self) -> list[Suite]:
        suites = parse_all(Suite, self.files("suites"), "suites")
        refuse_repeats(((suite.name, suite.place) for suite in suites), what="suite name")
        return suites

    @cached_property
    def schedules(self) -> list[Schedule]:
        schedules = parse_all(Schedule, self.files("schedules"), "schedules")
        refuse_repeats(((each.name.casefold(), each.place) for each in schedules), what="schedule name")
        return schedules

    @cached_property
    def procedure(self) -> dict[str, str]:
        """The text of each procedure document, by its name in `runthrough.yaml`."""
        places = (self.config.place.at("procedure", index) for index in range(len(self.config.procedure)))
        return {name: self.document(name, place) for name, place in zip(self.config.procedure, places, strict=True)}

    @cached_property
    def seeds(self) -> Seeds:
        return read_seeds(self.root, self.config)

    def document(self, name: str, place: Place) -> str:
        """The text of a document that is named at `place`."""
        path = self.root / name
        if not path.is_file():
            beside = [(Path(name).parent / file.name).as_posix() for file in path.parent.glob("*.*")]
            raise place.error(f'no file "{name}".{did_you_mean(name, beside)}')
        return read_document(path, label=name)

    def files(self, stem: str, *other_keys: str) -> list[tuple[dict[str, Any], Place]]:
        """`STEM.yaml` and the YAML files under `STEM/`, each with `STEM` and `other_keys` as its only keys."""
        candidates = [*sorted(self.root.glob("*.*")), *sorted((self.root / stem).rglob("*.*"))]
        found = []
        for path in candidates:
            named = path.stem.lower() == stem if path.parent == self.root else not self._hidden(path)
            if not named or path.suffix.lower() not in (".yaml", ".yml"):
                continue
            value, place = read_yaml(path, label=path.relative_to(self.root).as_posix())
            if not isinstance(value, dict | None):
                raise place.error(f'the file should start with "{stem}:".')
            for key in value or {}:
                if key not in (stem, *other_keys):
                    raise place.at(key).error(f'unknown key "{key}".{did_you_mean(key, (stem, *other_keys))}')
            found.append((value or {}, place))
        return found

    @cached_property
    def _rule_files(self) -> list[tuple[dict[str, Any], Place]]:
        return self.files("rules", "waived")

    def _hidden(self, path: Path) -> bool:
        """Editors keep copies in such places: Jupyter's `.ipynb_checkpoints` would repeat every id."""
        return any(part.startswith(".") for part in path.relative_to(self.root).parts)


def parse_all[M: Model](model: type[M], files: list[tuple[dict[str, Any], Place]], key: str) -> list[M]:
    parsed = []
    for value, place in files:
        items = value.get(key) or []
        if not isinstance(items, list):
            raise place.at(key).error(f'{key} should be a list, each item starting with "- ".')
        parsed += [model.parse(item, place.at(key, index)) for index, item in enumerate(items)]
    return parsed
