"""No sequence of moves, edits and imports alters a published version."""

import shutil
from collections import Counter
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from runthrough.author.moves import move
from runthrough.errors import InputError
from runthrough.spec.fixtures import with_fixture
from runthrough.spec.version_files import STATES
from runthrough.spec.versions import Versions
from support.golden import hire_shop, publish, write, write_scenarios

SIDES = st.sampled_from([0, 1])
IDS = st.sampled_from(["a", "b"])
SMALL = st.integers(0, 2)
happened = Counter()


def what_it_plays(spec, scenario):
    handed_over = [(spec.root / file.path).read_bytes() for file in scenario.files]
    return scenario.opening, scenario.expect, handed_over, spec.seeds, spec.config.in_zone(spec.config.now)


class TwoProjects(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(mkdtemp())
        self.projects = [hire_shop(self.folder / name) for name in "xy"]
        self.written = [{"a": {}, "b": {}}, {}]
        self.published = [{}, {}]
        self.archived = set()
        for side in 0, 1:
            self.edit_file(side, 0)
            self.save(side)
        self.publish(0, "a")

    def teardown(self):
        shutil.rmtree(self.folder)

    def save(self, side):
        changes = ({"id": name, "files": ["note.txt"]} | keys for name, keys in self.written[side].items())
        write_scenarios(self.projects[side], *changes)

    @rule(side=SIDES, name=IDS, n=SMALL, key=st.sampled_from(["opening", "expect", "name", "delete"]))
    def edit_scenario(self, side, name, n, key):
        self.written[side][name] = {key: [{"says": f"word {n}"}] if key == "expect" else f"text {n}"}
        if key == "delete":
            del self.written[side][name]
        self.save(side)

    @rule(side=SIDES, n=SMALL)
    def edit_seeds(self, side, n):
        write(self.projects[side], "hires.csv", f"hire_id,held,excess\nH1,{50 + n},375\n")

    @rule(side=SIDES, n=SMALL)
    def edit_file(self, side, n):
        write(self.projects[side], "note.txt", f"note {n}")

    @rule(side=SIDES, n=SMALL)
    def edit_clock(self, side, n):
        text = (self.projects[side].root / "runthrough.yaml").read_text()
        at = text.index("-03-10") - 1
        write(self.projects[side], "runthrough.yaml", f"{text[:at]}{6 + n}{text[at + 1 :]}")

    @rule(side=SIDES, name=IDS, number=st.sampled_from(["", "@1", "@2"]), state=st.sampled_from(STATES))
    def move(self, side, name, number, state):
        with suppress(InputError):
            move(self.projects[side].spec, [name + number], state, by="Ada", validate=lambda scenarios: [])
            happened[state] += 1
            if state == "published":
                self.remember(side, name)

    @rule(side=SIDES, name=IDS)
    def publish(self, side, name):
        with suppress(InputError):
            publish(self.projects[side], name)
            self.remember(side, name)

    def remember(self, side, name):
        """From the project's own files, not from what was frozen."""
        spec, number = self.projects[side].spec, sum(key[0] == name for key in self.published[side]) + 1
        self.published[side][name, number] = what_it_plays(spec, next(s for s in spec.scenarios if s.id == name))
        happened[f"version {number}"] += 1

    @rule(side=SIDES, name=IDS, give_way=st.booleans())
    def carry_over(self, side, name, give_way):
        if give_way:  # as someone does who is told of a conflict
            for file in "hires.csv", "note.txt", "runthrough.yaml":
                shutil.copy(self.projects[side].root / file, self.projects[1 - side].root)
            self.written[1 - side].pop(name, None)
            self.save(1 - side)
        try:
            self.projects[side].export_bundle(self.folder / "bundle.zip", scenarios=[name])
            rows = self.projects[1 - side].import_bundle(self.folder / "bundle.zip")
        except InputError:
            happened["refused"] += 1
            return
        if rows.filter(kind="scenario", status="added").height:
            self.written[1 - side][name] = self.written[side][name]
        for key in (key for key in self.published[side] if key[0] == name):
            assert self.published[1 - side].setdefault(key, self.published[side][key]) == self.published[side][key]
            happened["imported"] += 1

    @invariant()
    def published_versions_are_as_they_were(self):
        for side, project in enumerate(self.projects):
            versions = Versions(project.spec)
            frozen = {(name, each.number): each for name in versions.ids for each in versions.of(name) if each.frozen}
            assert frozen.keys() == self.published[side].keys()
            for key, version in frozen.items():
                world = with_fixture(versions.spec, versions.fixture(version))
                assert what_it_plays(world, version.as_played) == self.published[side][key]
                assert version.state == "archived" or (side, key) not in self.archived
                self.archived |= {(side, key)} if version.state == "archived" else set()


def test_no_sequence_alters_a_published_version():
    run_state_machine_as_test(TwoProjects, settings=settings(max_examples=20, stateful_step_count=30))
    assert all(happened[each] for each in ("version 2", "archived", "imported", "refused")), happened
