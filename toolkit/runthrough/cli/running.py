"""`lint`, `run` and `regrade`."""

from pathlib import Path
from typing import Annotated

import typer
lazy import polars as pl

from runthrough.cli.options import Budget, Cluster, Format, Judge, NewName, ProjectDir, RunName, open_project
from runthrough.errors import InputError
lazy from runthrough.present.terminal import print_frame, say
lazy from runthrough.present.words import count, summary_lines
lazy from runthrough.run import Run

Junit = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the results as JUnit XML.")]
Markdown = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a summary in Markdown.")]


def lint(context: typer.Context, project: ProjectDir = None, format: Format = "table") -> None:
    """Check the suite before anything is spent. Exits with 1 if it finds an error."""
    findings = open_project(context, project).lint()
    errors = findings.filter(level="error").height
    if format == "table":
        for level, _, where, subject, message in findings.iter_rows():
            say(": ".join(filter(None, [where, level, subject, message])))
        say(f"{count(errors, 'error')}, {count(findings.height - errors, 'warning')}.")
    else:
        print_frame(findings, format)
    raise typer.Exit(1 if errors else 0)


def run(
    context: typer.Context,
    agent: Annotated[
        str | None,
        typer.Option(metavar="A", help="noop, scripted:NAME, python:module:function, an address or a model."),
    ] = None,
    k: Annotated[
        int | None, typer.Option("-k", metavar="N", help="Conversations for each scenario.  [default: 1]")
    ] = None,
    name: NewName = None,
    scenario: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Play only these scenarios. ID@N is a version.")
    ] = None,
    suite: Annotated[str | None, typer.Option(metavar="S", help="Play this suite of suites.yaml.")] = None,
    drafts: Annotated[bool, typer.Option("--drafts", help="Play newer drafts, not published versions.")] = False,
    careless: Annotated[bool, typer.Option("--careless", help="This agent is meant to make mistakes.")] = False,
    without_policy: Annotated[
        bool, typer.Option("--without-policy", help="Keep the procedure from a model agent.")
    ] = False,
    without_rule: Annotated[
        str | None, typer.Option(metavar="ID", help="Keep this rule's sentences from a model agent.")
    ] = None,
    caller: Annotated[str | None, typer.Option(metavar="MODEL", help="The model that plays callers.")] = None,
    judge: Judge = None,
    concurrency: Annotated[int | None, typer.Option(metavar="N", help="Conversations at once.")] = None,
    budget: Budget = None,
    timeout: Annotated[float | None, typer.Option(metavar="SECONDS", help="The longest wait for the agent.")] = None,
    max_turns: Annotated[int | None, typer.Option(metavar="N", help="The most turns in a conversation.")] = None,
    agent_version: Annotated[str | None, typer.Option(metavar="TEXT", help="Which version a remote agent is.")] = None,
    resume: Annotated[str | None, typer.Option(metavar="RUN", help="Play what a stopped run has left.")] = None,
    cluster: Cluster = None,
    junit: Junit = None,
    markdown: Markdown = None,
    project: ProjectDir = None,
    format: Format = "table",
) -> None:
    """Rehearse an agent and grade it.

    Exits with 1 if a critical scenario failed or a critical rule was broken, else with 3 if a conversation is
    incomplete or ungraded.
    """
    opened = open_project(context, project)
    if resume is None:
        played = opened.rehearse(
            agent,
            k=1 if k is None else k,
            name=name,
            scenarios=scenario or None,
            suite=suite,
            drafts=drafts,
            careless=careless,
            without_policy=without_policy,
            without_rule=without_rule,
            caller=caller,
            judge=judge,
            concurrency=concurrency,
            budget=budget,
            timeout=timeout,
            max_turns=max_turns,
            agent_version=agent_version,
            cluster=cluster,
        )
    else:
        info = opened.store.run(resume).info
        given = {"k": k, "run_id": name, "careless": careless, "without_policy": without_policy}
        given |= {"suite": suite, "without_rule": without_rule}
        if scenario or drafts or any(value and value != info[key] for key, value in given.items()):
            raise InputError(
                f'"{resume}" resumes with the options that it began with. Give only --resume, or start a new run.'
            )
        played = opened.resume(
            resume, agent=agent, judge=judge, concurrency=concurrency, budget=budget, timeout=timeout, cluster=cluster
        )
    print_run(played, format)
    opened.write_for_ci(played, junit=junit, markdown=markdown)
    raise typer.Exit(played.summary.exit_code)


def regrade(
    context: typer.Context,
    run: RunName = None,
    judge: Judge = None,
    budget: Budget = None,
    cluster: Cluster = None,
    junit: Junit = None,
    markdown: Markdown = None,
    project: ProjectDir = None,
    format: Format = "table",
) -> None:
    """Grade a run again by today's rules, playing nothing."""
    opened = open_project(context, project)
    graded = opened.run(run).regrade(judge=judge, budget=budget, cluster=cluster)
    print_run(graded, format)
    opened.write_for_ci(graded, junit=junit, markdown=markdown)


def print_run(run: Run, format: Format) -> None:
    """For people, what did not pass and then the counts. For programs, the results, or an import's rule coverage."""
    if format != "table":
        print_frame(
            run.sql("from rule_coverage" if run.folder.info["origin"] == "production" else "from results"), format
        )
        return
    troubled = run.scenarios.filter(pl.col("outcome") != "passed")
    if troubled.height:
        scenario = pl.concat_str("scenario_id", pl.when("critical").then(pl.lit(" (critical)")), ignore_nulls=True)
        passed = pl.format("{} of {}", "passed", "conversations")
        print_frame(troubled.select(scenario.alias("scenario"), "outcome", passed.alias("passed"), "why").head(25))
        say(f"and {troubled.height - 25:,} more\n" if troubled.height > 25 else "")
    say("\n".join([*summary_lines(run.summary_written or run.summary), f"Results: {run.reports / 'results.json'}"]))
