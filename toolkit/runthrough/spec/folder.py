"""A project's folder as one object, each part read when it is first needed."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from runthrough.errors import InputError, did_you_mean
from runthrough.spec.config import Config
from runthrough.spec.documents import read_document
from runthrough.spec.files import read_text
from runthrough.spec.model import Model, refuse_repeats
from runthrough.spec.rules import Rule, Waiver
from runthrough.spec.scenarios import Scenario
from runthrough.spec.seeds import Seeds, read_seeds
from runthrough.spec.suites import Schedule, Suite
from runthrough.spec.transaction import settle
from runthrough.spec.yaml import MAX_MB, Place, parse_yaml, read_yaml

CONFIG_FILE = "runthrough.yaml"

Texts = tuple[tuple[str, str], ...]
"""Each file's name and text."""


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
        rules = list(_parsed(Rule, self._rule_texts, "rules", ("rules", "waived")))
        refuse_repeats(((rule.id, rule.place.at("id")) for rule in rules), what="rule id")
        return rules

    @cached_property
    def waived(self) -> list[Waiver]:
        return list(_parsed(Waiver, self._rule_texts, "waived", ("rules", "waived")))

    @cached_property
    def scenarios(self) -> list[Scenario]:
        scenarios = self.listed(Scenario, "scenarios")
        refuse_repeats(((scenario.id, scenario.place.at("id")) for scenario in scenarios), what="scenario id")
        return scenarios

    @cached_property
    def suites(self) -> list[Suite]:
        suites = self.listed(Suite, "suites")
        refuse_repeats(((suite.name, suite.place) for suite in suites), what="suite name")
        return suites

    @cached_property
    def schedules(self) -> list[Schedule]:
        schedules = self.listed(Schedule, "schedules")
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
        return list(_values(self._texts(stem), (stem, *other_keys)))

    def listed[M: Model](self, model: type[M], stem: str) -> list[M]:
        """The items that those files list."""
        return list(_parsed(model, self._texts(stem), stem, (stem,)))

    def _texts(self, stem: str) -> Texts:
        beside = (path for path in sorted(self.root.glob("*.*")) if path.stem.lower() == stem)
        under = (path for path in sorted((self.root / stem).rglob("*.*")) if not self._hidden(path))
        paths = (path for path in (*beside, *under) if path.suffix.lower() in (".yaml", ".yml"))
        labelled = ((path.relative_to(self.root).as_posix(), path) for path in paths)
        return tuple((label, read_text(path, label=label, max_mb=MAX_MB)) for label, path in labelled)

    @cached_property
    def _rule_texts(self) -> Texts:
        return self._texts("rules")

    def _hidden(self, path: Path) -> bool:
        """Editors keep copies in such places: Jupyter's `.ipynb_checkpoints` would repeat every id."""
        return any(part.startswith(".") for part in path.relative_to(self.root).parts)


def _values(texts: Texts, keys: tuple[str, ...]) -> Iterator[tuple[dict[str, Any], Place]]:
    for label, text in texts:
        value, place = parse_yaml(text, label=label)
        if not isinstance(value, dict | None):
            raise place.error(f'the file should start with "{keys[0]}:".')
        for key in value or {}:
            if key not in keys:
                raise place.at(key).error(f'unknown key "{key}".{did_you_mean(key, keys)}')
        yield value or {}, place


@lru_cache(maxsize=16)
def _parsed(model: type[Model], texts: Texts, key: str, keys: tuple[str, ...]) -> tuple[Any, ...]:
    """Kept by the files' text, since a notebook makes a new `Spec` at every call and click."""
    parsed = []
    for value, place in _values(texts, keys):
        items = value.get(key) or []
        if not isinstance(items, list):
            raise place.at(key).error(f'{key} should be a list, each item starting with "- ".')
        parsed += [model.parse(item, place.at(key, index)) for index, item in enumerate(items)]
    return tuple(parsed)
