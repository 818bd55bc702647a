"""What a probe records beside the usual tables of a run."""

from runthrough.store.folders import RunFolder
from runthrough.store.table import Table, optional, required

MISTAKES = Table(
    "mistakes",
    "a mistake that a probe injected",
    run_id=required("text", "the probe"),
    conversation_id=required("text", "the conversation with the mistake"),
    original=required("text", "the same conversation without it"),
    rule_id=optional("text", "the rule that it was chosen for; null if it was chosen with no regard to the rules"),
    kind=required("text", "what was done, such as dropped, doubled or altered"),
    subject=required("text", "the tool, argument or words that it was done to"),
    mistake=required("text", "the mistake in words"),
    took_effect=required("bool", "false if a tool refused it, or if it was a write that changed nothing more"),
)

ATTEMPTS = Table(
    "attempts",
    "a rule as a probe tried to break it",
    run_id=required("text", "the probe"),
    rule_id=required("text", "the rule"),
    rule_hash=required("text", "the rule as it was then"),
    tried=required("int", "how many mistakes were played for it"),
)


def is_injected(run: RunFolder) -> bool:
    """Whether `probe` made this run. No agent played it, so it shows nothing about what tempts one."""
    return (run.path / f"{ATTEMPTS.name}.parquet").exists()
