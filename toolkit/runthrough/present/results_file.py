"""`results.json`: a run's counts and outcomes for other programs. It holds no production text."""

import json
from dataclasses import asdict
from pathlib import Path

from runthrough.analyze.coverage import rule_coverage
from runthrough.analyze.summary import Summary, summarize
from runthrough.spec.files import write_text
from runthrough.store.folders import RunFolder, Store
from runthrough.store.grade_tables import RESULTS


def write_results(store: Store, run: RunFolder, file: Path) -> Summary:
    rules = rule_coverage(store, run)
    summary = summarize(store, run, rules)
    content = {"summary": asdict(summary), "hashes": json.loads(run.info["hashes"] or "{}")}
    tables = {"rules": rules.drop("run_id", "evidence"), "results": run.read(RESULTS)}
    parts = [f'"{name}": {json.dumps(value)}' for name, value in content.items()]
    # One row a line keeps a large file quick to write and easy to search.
    for name, frame in tables.items():
        parts.append(f'"{name}": [\n' + frame.write_ndjson().rstrip("\n").replace("\n", ",\n") + "\n]")
    write_text(file, "{\n" + ",\n".join(parts) + "\n}\n")
    return summary
