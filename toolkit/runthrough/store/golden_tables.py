"""What came of each time that a schedule was due.

data/schedule_log/N/schedule_log.parquet
"""

from runthrough.store.table import Table, optional, required

SCHEDULE_LOG = Table(
    "schedule_log",
    "a time that a schedule was due; of several rows for one, the latest stands",
    schedule=required("text", "its name"),
    due_at=required("time", "when it was due"),
    status=required("text", "`started` never finished, or is playing now", "started", "ran", "refused", "missed"),
    run_id=optional("text", "the run"),
    exit_code=optional("int", "what `runthrough run` would have exited with"),
    why=optional("text", "why it was refused or missed"),
    noted_at=required("time", "when this was written"),
)
