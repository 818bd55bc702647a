"""What the latest scan found. Earlier scans stay on disk.

data/components/N/components.parquet
"""

import polars as pl

from runthrough.store import judge_tables
from runthrough.store.folders import Folder, Store
from runthrough.store.table import Table, optional, required

COMPONENTS = Table(
    "components",
    "a part of the agent",
    name=required("text", "its name in the code; for a tool, the one that the model calls"),
    kind=required("text", "what it is", "agent", "sub_agent", "tool", "skill", "knowledge", "prompt"),
    file=required("text", "where it is defined, from the project's folder"),
    line=required("int", "the line of its definition"),
    framework=required("text", "what it is written with"),
    description=optional("text", "the start of its docstring, description or prompt"),
    signature=optional("text", "a tool's name and arguments; null where the code does not say"),
    args=optional("json", "a tool's arguments, as `tools.yaml` declares them"),
    uses=optional("json", "an agent's tools, skills, knowledge and prompts"),
    hands_off_to=optional("json", "the agents that an agent hands over to, or calls as tools"),
)


def write(store: Store, components: pl.DataFrame) -> None:
    judge_tables.append(store, COMPONENTS, components)


def read(store: Store) -> pl.DataFrame:
    files = judge_tables.files(store, COMPONENTS)
    return Folder(files[-1].parent).read(COMPONENTS) if files else COMPONENTS.frame()
