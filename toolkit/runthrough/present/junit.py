"""A rehearsal as JUnit XML: a test for each scenario, which passes only if every one of its conversations did."""

import re
from xml.etree import ElementTree

import polars as pl

from runthrough.analyze.summary import scenario_results, summarize
from runthrough.errors import InputError
from runthrough.present.words import summary_lines, tally
from runthrough.store.folders import RunFolder, Store
from runthrough.store.grade_tables import OUTCOMES, RESULTS

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def junit_xml(store: Store, run: RunFolder, out_of_date: str | None) -> str:
    """`failed` is a failure, `incomplete` and `ungraded` are errors of that type, and switched off is skipped.

    A run that is `out_of_date` has one more error, so that no build goes green on it.
    """
    if run.info["origin"] != "rehearsal":
        raise InputError(f'"{run.run_id}" is an import of traces, so it has no scenarios to write as JUnit tests.')
    summary = summarize(store, run)
    times = run.read(RESULTS).group_by("scenario_id").agg(pl.col("play_seconds").sum())
    scenarios = scenario_results(store, run).join(times, on="scenario_id", maintain_order="left")
    name, off = (summary.suite.name, summary.suite.switched_off) if summary.suite else ("scenarios", [])
    failures = scenarios.filter(outcome="failed").height
    totals = {"tests": scenarios.height + len(off) + bool(out_of_date), "failures": failures, "skipped": len(off)}
    totals["errors"] = scenarios.height - summary.scenarios_passed - failures + bool(out_of_date)
    about = {key: str(value) for key, value in totals.items()} | {"time": f"{scenarios['play_seconds'].sum():.3f}"}
    top = ElementTree.Element("testsuites", about, name=run.run_id)
    suite = ElementTree.SubElement(
        top, "testsuite", about, name=name, timestamp=f"{run.info['started_at']:%Y-%m-%dT%H:%M:%S}"
    )
    if out_of_date:
        case = ElementTree.SubElement(suite, "testcase", classname=name, name="the run is up to date")
        ElementTree.SubElement(case, "error", type="stale", message=out_of_date)
    for row in scenarios.iter_rows(named=True):
        case = ElementTree.SubElement(
            suite, "testcase", classname=name, name=row["scenario_id"], time=f"{row['play_seconds']:.3f}"
        )
        if row["outcome"] != "passed":
            tag = "failure" if row["outcome"] == "failed" else "error"
            problem = ElementTree.SubElement(case, tag, type=row["outcome"], message=row["why"] or row["outcome"])
            problem.text = f"Conversations: {tally({outcome: row[outcome] for outcome in OUTCOMES})}"
        critical = ", critical" if row["critical"] else ""
        ElementTree.SubElement(case, "system-out").text = f"Version {row['version']} ({row['state']}){critical}"
    for scenario in off:
        case = ElementTree.SubElement(suite, "testcase", classname=name, name=scenario)
        ElementTree.SubElement(case, "skipped", message="switched off in the suite")
    ElementTree.SubElement(suite, "system-out").text = "\n".join(summary_lines(summary))
    ElementTree.indent(top)
    text = _NOT_XML.sub("\ufffd", ElementTree.tostring(top, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'
