"""How long the notebook widgets take to answer, on a project that has a large import.

python benchmarks/widgets.py PROJECT
"""

import sys
import time

import runthrough as rt


def timed(label, action):
    wall, cpu = time.perf_counter(), time.process_time()
    view = action()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    shown = sum(len(markup.encode()) for _, markup in view.widget.regions)
    print(f"{label:34}{wall:6.2f} s {cpu:6.2f} CPU s {shown / 1000:6.0f} KB shown")
    return view


project = rt.open(sys.argv[1])
print(project.run().refreshed().summary.conversations, "conversations")
rule = next(rule for rule in project.spec.rules if rule.must)
explorer = timed("open the explorer", project.explore)
timed("filter it", lambda: explorer.select(severity=rule.severity))
timed("open a rule's conversations", lambda: explorer.select(rule=rule.id))
timed("turn a page", lambda: explorer.select(at=40))
timed("annotate the procedure", project.annotated_procedure)
timed("open the viewer", project.viewer)
bench = timed("open the workbench", project.workbench)
timed("try a condition", lambda: bench.select(rule=rule.id))
timed("try it on all", lambda: bench.select(everything=True))
