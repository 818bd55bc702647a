"""What a rehearsal depends on beyond its `hashes`, in enough detail to tell later what a change could affect."""

from typing import Any

from runthrough.errors import InputError
from runthrough.llm.door import Door
from runthrough.rehearse.files import Files
from runthrough.rehearse.lineup import Lineup
from runthrough.rehearse.model_caller import ModelCaller
from runthrough.rehearse.options import RunOptions
from runthrough.rehearse.tools import Toolbox, load_tools
from runthrough.spec.folder import Spec
from runthrough.spec.hashes import digest
from runthrough.spec.knowledge_documents import knowledge_files
from runthrough.spec.version_files import bytes_hash
from runthrough.spec.versions import Version, Versions


class ShutDoor(Door):
    """For a model that is only hashed, which must work with no key."""

    def preflight(self, *models: str | None) -> None:
        pass


def details(spec: Spec, lineup: Lineup, options: RunOptions) -> dict[str, Any]:
    handing_over = (version for version in lineup.played if version.scenario.files)
    return {
        "tools": tool_details(load_tools(spec)),
        "files": {version.id: files_hash(lineup.versions, version) for version in handing_over},
        "knowledge": knowledge_hash(spec),
        "caller": caller_hash(spec, options),
    }


def clock_of(spec: Spec) -> str:
    return f"{spec.config.now} {spec.config.timezone}"


def tool_details(toolbox: Toolbox) -> dict[str, dict[str, Any]]:
    return {
        name: {"schema": digest(tool.description, tool.parameters), "live": tool.live, "ends": tool.ends}
        | {"status": tool.status}
        for name, tool in toolbox.items()
    }


def files_hash(versions: Versions, version: Version) -> str | None:
    return digest(versions.content(version).files) if version.scenario.files else None


def knowledge_hash(spec: Spec) -> str | None:
    """None where it cannot be read, which stops no rehearsal that does not use it."""
    try:
        return digest({name: bytes_hash(file.read_bytes()) for name, file in knowledge_files(spec).items()})
    except InputError:
        return None


def caller_hash(spec: Spec, options: RunOptions) -> str | None:
    """Of a model caller alone, without the files of the scenarios that it plays."""
    if not options.caller or options.agent == "reference":
        return None
    return ModelCaller(ShutDoor(spec.config.models), options.caller, Files(spec, [])).hash
