"""Finds what hooks have asked of behave's runner that the coordinator, which has planned the run, cannot do."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

from behave import model
from behave.contrib import scenario_autoretry

# Taken before the project is loaded, which may replace them.
_RUNS = {kind: kind.run for kind in (model.Feature, model.Rule, model.ScenarioOutline, model.Scenario)}
_PLANNED = "Stepmesh plans a run before any hook is called"

STEPS_CHANGED = f"a hook has added, removed or moved steps of the scenario. {_PLANNED}, so write them in the feature"
OTHERS_CHANGED = f"a hook has changed a step that this team does not run as it is written. {_PLANNED}"


def lines_of(container: Any) -> list[int]:
    """Returns those of its scenarios and example rows. It builds no outline, which a later hook may yet change."""
    lines = []
    for item in container.run_items:
        if isinstance(item, model.Rule):
            lines += lines_of(item)
        elif isinstance(item, model.ScenarioOutline):
            lines += [row.line for examples in item.examples if examples.table for row in examples.table.rows]
        else:
            lines.append(item.line)
    return lines


def fault_in_scenarios(container: Any, planned: list[int]) -> str | None:
    lines = lines_of(container)
    if added := (Counter(lines) - Counter(planned)).total():
        return (
            f"a hook has added scenarios or example rows to the {container.type} ({added} in all). "
            f"{_PLANNED}, so they would never run. Write them in the feature, or generate it before the run"
        )
    if lines != sorted(lines):
        return f"a hook has changed the order of the {container.type}'s scenarios. {_PLANNED}"
    return None


def fault_in_running(scenario: Any, config: Any) -> str | None:
    if config.dry_run:
        return "a hook has set config.dry_run. Use `stepmesh run --dry-run`"
    for statement in _with_parents(scenario):
        own = vars(statement).get("run")
        if (own and not _is_autoretry(own)) or type(statement).run is not _RUNS.get(type(statement)):
            return f"the project has replaced {type(statement).__name__}.run, which Stepmesh never calls"
    return None


def after_failure(scenario: Any) -> Iterator[str]:
    """Yields what matters only once a step has failed. Until then, behave does as the coordinator does."""
    if _is_autoretry(vars(scenario).get("run")):
        yield "A hook has asked for behave's autoretry, which Stepmesh does not follow. Use `stepmesh run --retry`."
    if scenario.continue_after_failed_step:
        yield "A hook has set continue_after_failed_step. Stepmesh runs no step after one that has failed."


def _is_autoretry(run: object) -> bool:
    if not isinstance(run, partial) or run.func.__module__ != scenario_autoretry.__name__:
        return False
    return getattr(run.args[0], "__func__", None) is _RUNS[model.Scenario] or _is_autoretry(run.args[0])


def _with_parents(statement: Any) -> Iterator[Any]:
    while statement is not None:
        yield statement
        statement = statement.parent
