"""The command behind `make accuracy`."""

import os
from pathlib import Path
from typing import Any

import click

from tests.accuracy import backportbench, fixed_releases, product, runner, table
from tests.accuracy.clones import Clones, Unusable, repositories_of
from tests.accuracy.groups import (
    candidates,
    citations,
    habits,
    picks,
    proved,
    rebases,
    redone,
    replays,
    security,
    slips,
    where,
)
from tests.accuracy.model import Case, Group
from tests.accuracy.repository import Repository

GROUPS: dict[str, Group[Any]] = {
    module.GROUP.name: module.GROUP
    for module in (proved, picks, redone, where, rebases, replays, citations, habits, security, slips, candidates)
}
# The cases of each group, or None where they would come from a clone of BackportBench that is not there.
Plan = dict[str, list[Case] | None]


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("folder", metavar="CLONES", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option(
    "--group",
    "names",
    multiple=True,
    type=click.Choice([*GROUPS, fixed_releases.NAME]),
    help="Only this. May be repeated.",
)
@click.option("--repository", "text", default="", metavar="TEXT", help="Only repositories whose name contains this.")
@click.option("--list-lacking", is_flag=True, help="Only print the commands that make the lacking mirrors.")
@click.option("--jobs", type=click.IntRange(1), default=min(os.cpu_count() or 1, 4), help="Cases to try at once.")
def main(folder: Path, names: tuple[str, ...], text: str, list_lacking: bool, jobs: int) -> None:
    """Measure the commands on real backports, and print a Markdown table.

    CLONES holds a mirror of each repository, at OWNER+NAME/repo or OWNER+NAME. Nothing is written there.
    """
    clones = Clones(folder)
    try:
        plan = _plan([name for name in GROUPS if name in names or not names], text, clones)
        sweeps = (fixed_releases.NAME in names or not names) and text in fixed_releases.DATABASE
        if not plan and not sweeps:
            raise Unusable(f"No repository of these groups has {text!r} in its name.")
        cases = [case for chosen in plan.values() for case in chosen or ()]
        if list_lacking:
            later = [backportbench.NAME, *_bench_projects(text)] if None in plan.values() else []
            later += [fixed_releases.DATABASE] if sweeps else []
            for command in clones.commands_for_lacking([*repositories_of(cases), *later]):
                click.echo(command)
            return
        clones.require(cases)
        database = clones.mirror(fixed_releases.DATABASE) if sweeps else None
    except Unusable as error:
        raise click.ClickException(str(error)) from None
    click.echo("\n".join(_report(plan, clones, database, jobs)))


def _plan(names: list[str], text: str, clones: Clones) -> Plan:
    plan: Plan = {}
    for name in names:
        if load := GROUPS[name].cases:
            cases = load()
        elif not _bench_projects(text):
            continue
        elif bench := clones.find(backportbench.NAME, any_clone=True):
            cases = backportbench.read(bench)
        else:
            plan[name] = None
            continue
        if chosen := [case for case in cases if text in case.repository]:
            plan[name] = chosen
    return plan


def _bench_projects(text: str) -> list[str]:
    return [name for name in backportbench.PROJECTS.values() if text in name]


def _report(plan: Plan, clones: Clones, database: Repository | None, jobs: int) -> list[str]:
    product.preload()
    lines = list(table.HEADER)
    for name, cases in plan.items():
        group = GROUPS[name]
        if cases is None:
            lines.append(table.skipped(group, clones.command(backportbench.NAME)))
        else:
            lines += table.rows(name, group.questions, runner.measure(group, cases, clones, jobs))
    if database:
        lines += table.rows(fixed_releases.NAME, fixed_releases.Question, fixed_releases.measure(database, jobs))
    if any(cases and not GROUPS[name].cases for name, cases in plan.items()):
        lines += ["", backportbench.CREDIT]
    return lines


if __name__ == "__main__":
    main(prog_name="python -m tests.accuracy")
