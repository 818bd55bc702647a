"""How long the notebook widgets take to answer, on a project that has a large import.

uv run python benchmarks/widgets.py PROJECT

A filter of the failures is timed twice: until its table is sent, and until its conversation and chart are too.
"""

import sys
import time
from collections.abc import Callable
from datetime import timedelta

import runthrough as rt
from runthrough.present.failures_explorer import Explorer


def timed[T](label: str, action: Callable[[], T]) -> T:
    wall, cpu = time.perf_counter(), time.process_time()
    view = action()
    print(f"{label:38}{time.perf_counter() - wall:6.2f} s {time.process_time() - cpu:6.2f} CPU s")
    return view


def time_filter(explorer: Explorer, name: str, value: object) -> None:
    began = time.perf_counter()
    explorer.table.observe(lambda _: print(f"{f'filter failures by {name}':38}{time.perf_counter() - began:6.2f} s"))
    timed("  with the conversation and chart", lambda: setattr(explorer.filters[name], "value", value))
    explorer.table.unobserve_all()
    explorer.filters[name].value = None


def time_failures(project: rt.Project) -> None:
    failures = project.failures()
    explorer = timed("open the failures", failures.explore)
    choices = {name: explorer.filters[name].options[1:] for name in ("rule", "tool", "metadata")}
    for _, value in choices["metadata"][:1]:
        timed("  until its metadata has been read", lambda value=value: failures.where(metadata=value))
    for name, options in choices.items():
        for _, value in options[:1]:
            time_filter(explorer, name, value)
    if first := failures.trend()["period"].min():
        time_filter(explorer, "since", first + timedelta(1))


def main(project: rt.Project) -> None:
    rule = next(rule for rule in project.spec.rules if rule.must)
    explorer = timed("open the explorer", project.explore)
    timed("filter it", lambda: explorer.select(severity=rule.severity))
    timed("open a rule's conversations", lambda: explorer.select(rule=rule.id))
    timed("turn a page", lambda: explorer.select(at=40))
    timed("annotate the procedure", project.annotated_procedure)
    viewer = timed("open the viewer", project.viewer)
    timed("choose a conversation", lambda: viewer.select(conversation=explorer.conversations["conversation_id"][-1]))
    bench = timed("open the workbench", project.workbench)
    timed("try a condition", lambda: bench.select(rule=rule.id))
    timed("try it on all", lambda: bench.select(everything=True))
    if project.failures().runs:
        time_failures(project)


if __name__ == "__main__":
    main(rt.open(sys.argv[1]))
