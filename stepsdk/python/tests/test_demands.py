"""What a hook asks of behave's runner is done, or fails the scenario and says why."""

import json

import pytest

STEPS = """
    @step("it has {value}")
    def has(context, value):
        with open("seen", "a") as seen:
            print(value, *filter(None, [context.text]), end=";", file=seen)
        assert value != "failed"
"""
OUTLINE = "feature.scenarios[1].examples[0].table"
PLAIN = "feature.scenarios[0]"
AUTORETRY = "from behave.contrib.scenario_autoretry import patch_scenario_with_autoretry as retry"
# Each feature has this name, so that one environment.py can have the code of them all.
FEATURE = """
    Feature: {name}
      Background:
        Given it has {name}
      Scenario: plain
        Given it has {value}
          '''
          text
          '''
      Scenario Outline: rows
        Given it has <n>
        Examples:
          | n |
          | 1 |
          | 2 |
""".replace("'''", '"""')

DONE = {
    "cell": ("before_feature", f"{OUTLINE}.rows[0].cells[0] = '7'"),
    "column": ("before_feature", f"{OUTLINE}.clear(); {OUTLINE}.add_row(['8']); {OUTLINE}.add_row(['9'])"),
    "removed": ("before_feature", f"del {OUTLINE}.rows[0]"),
    "skipped": ("before_feature", f"{PLAIN}.skip()"),
    "whole": ("before_feature", "feature.skip()"),
    "tagged": ("before_feature", f"{PLAIN}.tags.append('off')"),
    "unneeded": ("before_feature", f"{AUTORETRY}; retry({PLAIN})"),
    "rest": ("after_scenario", "feature.skip()"),
    "renamed": ("before_scenario", "context.scenario.steps[0].name += '!'"),
    "text": ("before_step", "arg.text = 'other'"),
    "excused": ("after_step", "arg.status = Status.passed"),
}
REFUSED = {
    "rows": ("before_feature", f"{OUTLINE}.add_row(['3'])", "has added scenarios or example rows"),
    "order": ("before_feature", "feature.run_items.reverse()", "changed the order"),
    "wrapped": ("before_feature", f"{PLAIN}.run = lambda runner: True", "replaced Scenario.run"),
    "dry": ("before_feature", "context.config.dry_run = True", "config.dry_run"),
    "features": ("before_feature", "context._runner.features", "no list of features"),
    "retried": ("before_feature", f"{AUTORETRY}; retry({PLAIN})", "stepmesh run --retry"),
    "soft": ("before_scenario", "arg.continue_after_failed_step = True", "no step after one that has failed"),
    "background": ("before_scenario", "arg.use_background = False", "removed or moved steps"),
    "reworded": ("before_scenario", "arg.steps[0].name = 'it lacks it'", "behave reads the step as 'it lacks it'"),
    "appended": ("after_step", "context.scenario.steps.append(arg)", "removed or moved steps"),
    "marked": ("after_scenario", "arg.set_status(Status.failed)", "marked the scenario as failed"),
    "blamed": ("after_scenario", "arg.steps[0].status = Status.failed", "marked a step as failed"),
}


def write_project(work, cases):
    hooks = {}
    for name, (hook, code, *_) in cases.items():
        hooks.setdefault(hook, []).append(f"    if feature.name == {name!r}:\n        {code}\n")
        value = "failed" if name in ("excused", "retried", "soft") else "it"
        work.write(f"features/{name}.feature", FEATURE.format(name=name, value=value))
    functions = (f"def {hook}(context, arg):\n    feature = context.feature\n{''.join(hooks[hook])}" for hook in hooks)
    work.write("features/environment.py", "\n".join(["from behave.model_type import Status", *functions]))
    work.write("features/steps/steps.py", STEPS)


def test_what_can_be_done_is_done_as_under_behave(work):
    write_project(work, DONE)
    work.write("behave.ini", "[behave]\ndefault_tags = not @off")
    work.run("behave")
    under_behave = work.read("seen")
    (work.folder / "seen").unlink()
    work.results(work.serve())
    assert "cell;7;" in under_behave
    assert work.read("seen") == under_behave


def test_what_cannot_be_done_fails_and_says_why(work):
    write_project(work, REFUSED)
    work.results(work.serve(), status=1)
    plain = {feature["name"]: json.dumps(feature["elements"][:2]) for feature in json.loads(work.read("out.json"))}
    assert {name: reason in plain[name] for name, (_, _, reason) in REFUSED.items()} == dict.fromkeys(REFUSED, True)


@pytest.mark.parametrize(
    ("hook", "code", "value"),
    [("after_scenario", "context.abort()", "it"), ("before_feature", "context.config.stop = True", "failed")],
)
def test_a_hook_can_stop_the_teams_scenarios_for_the_rest_of_one_run(work, hook, code, value):
    write_project(work, {"a": (hook, code)})
    work.write("features/a.feature", FEATURE.format(name="a", value=value))
    work.write("features/b.feature", FEATURE.format(name="b", value="it"))
    host = work.serve()
    assert "earlier in this run" in work.run("stepmesh", "run", "--team", host.address, status=1)
    assert work.read("seen") == f"a;{value} text;"
    work.results(host, "features/b.feature")


def test_a_hook_cannot_change_the_step_of_another_team(work):
    write_project(work, {"a": DONE["cell"]})
    work.write("other/steps/steps.py", '@step("the other has {value}")\ndef has(context, value): pass')
    work.write("features/a.feature", FEATURE.format(name="a", value="it").replace("it has <n>", "the other has <n>"))
    teams = ["--team", work.serve().address, "--team", work.serve("other", "other").address]
    printed = work.run("stepmesh", "run", *teams, status=1)
    assert "changed a step that this team does not run" in printed
    assert "(2 passed, 1 failed)" in printed


def test_a_feature_that_has_no_rows_until_a_hook_adds_them_stops_start_up(work):
    write_project(work, {"a": REFUSED["rows"]})
    work.write("features/empty.feature", "@later\nFeature: b\nScenario Outline: b\nGiven it has <n>\nExamples:\n| n |")
    refusal = work.run("stepmesh-behave", "team", "--manifest", status=1)
    assert "features/empty.feature:3: the outline has no example rows" in refusal
    work.write("behave.ini", "[behave]\ndefault_tags = not @later")
    work.run("stepmesh-behave", "team", "--manifest")
