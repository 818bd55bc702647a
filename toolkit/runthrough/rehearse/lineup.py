"""Which version of which scenarios a run plays."""

from collections.abc import Sequence
from dataclasses import dataclass

from runthrough.errors import InputError, did_you_mean
from runthrough.rehearse.cast import agent_name
from runthrough.spec.folder import Spec
from runthrough.spec.suites import Suite
from runthrough.spec.versions import Version, Versions


@dataclass(frozen=True)
class Lineup:
    """`played` has one version for each scenario."""

    versions: Versions
    played: list[Version]
    suite: Suite | None = None

    @property
    def newer_drafts(self) -> list[str]:
        """The drafts that a published version is played in place of."""
        newest = (self.versions.of(version.id)[-1] for version in self.played if version.frozen)
        return [str(version) for version in newest if not version.frozen]


def as_written(spec: Spec, ids: Sequence[str] | None = None) -> Lineup:
    """The YAML as it stands, whatever its state: what testing the suite itself plays."""
    versions = Versions(spec)
    for name in (name for name in ids or () if name not in versions.written):
        raise InputError(f'no scenario "{name}".{did_you_mean(name, versions.written)}')
    return Lineup(versions, [versions.of(name)[-1] for name in dict.fromkeys(versions.written if ids is None else ids)])


def line_up(
    spec: Spec, names: Sequence[str] | None = None, *, suite: Suite | None = None, drafts: bool = False
) -> Lineup:
    """The current version of every scenario, of a suite's enabled members, or of those named as `ID` or `ID@N`."""
    versions = Versions(spec)
    if suite and names is not None:
        raise InputError("give a suite or scenarios, not both.")
    if suite:
        return Lineup(versions, _members(versions, suite, drafts), suite)
    if names is None:
        played = [version for name in versions.ids if (version := versions.current(name, drafts=drafts))]
        if versions.ids and not played:
            raise InputError("every scenario is archived, so there are no scenarios to play. Edit one, or add one.")
        return Lineup(versions, played)
    chosen: dict[str, Version] = {}
    for version in (_chosen(versions, name, drafts) for name in names):
        if (other := chosen.setdefault(version.id, version)) is not version:
            raise InputError(f"a run plays one version of a scenario, not {other} and {version}. Make two runs.")
    return Lineup(versions, list(chosen.values()))


def suite_named(spec: Spec, name: str) -> Suite:
    suites = {suite.name: suite for suite in spec.suites}
    if name not in suites:
        raise InputError(f'no suite "{name}".{did_you_mean(name, suites) or " Write one in suites.yaml."}')
    return suites[name]


def suite_agent(spec: Spec, suite: Suite, typed: str | None, *, careless: bool) -> str | None:
    """The agent to run a suite with. Beside its own it takes only those that test the suite itself."""
    if typed and suite.agent and not careless:
        allowed = map(agent_name, [suite.agent, "noop", "reference", *spec.config.careless])
        if agent_name(typed) not in allowed:
            raise suite.place.at("agent").error(
                f'the suite "{suite.name}" is for {agent_name(suite.agent)}, not {agent_name(typed)}. '
                "Give that agent a suite of its own, or remove this line."
            )
    return typed or suite.agent


def _chosen(versions: Versions, name: str, drafts: bool) -> Version:
    scenario_id, pinned = versions.named(name)
    version = pinned or versions.current(scenario_id, drafts=drafts)
    if version is None or version.state == "archived":
        raise InputError(f'"{name}" is archived, so it is not played. Edit its YAML to make a new draft.')
    return version


def _members(versions: Versions, suite: Suite, drafts: bool) -> list[Version]:
    played = []
    for index, member in enumerate(suite.scenarios):
        try:
            if member.enabled:
                played.append(_chosen(versions, member.id + (f"@{member.version}" if member.version else ""), drafts))
            else:
                versions.named(member.id)
        except InputError as error:
            raise suite.place.at("scenarios", index).error(str(error)) from None
    if not played:
        raise suite.place.error(f'the suite "{suite.name}" has no enabled scenarios. Add one, or switch one on.')
    return played
