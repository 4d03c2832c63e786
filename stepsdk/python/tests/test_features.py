"""A feature's hooks run once in each run and instance, and a failure in them is never lost."""

import pytest

from harness import PATIENCE, eventually

JOURNAL = """
    import os

    def note(*words):
        with open(os.environ.get("JOURNAL", "journal"), "a") as journal:
            print(*words, file=journal)
"""
STEPS = """
    import os, time
    from journal import note

    @step("it adds {item}")
    def add(context, item):
        context.items.append(item)
        note("step", context.items, context.active_outline and context.active_outline.cells)

    @step("it fails")
    def fail(context):
        assert False

    @step("it fails once")
    def fail_once(context):
        context.items.append("try")
        assert context.items.count("try") > 1

    @step("it waits for the file {name}")
    def wait(context, name):
        open("waiting", "w").close()
        while not os.path.exists(name):
            time.sleep(0.01)
"""
FAILING_CLEAN_UP = """
    from journal import note

    def before_feature(context, feature):
        context.items = []
        note("before_feature")

    def after_feature(context, feature):
        note("after_feature")
        assert not context.items, "items were left behind"
"""


@pytest.fixture
def project(work):
    work.write("features/journal.py", JOURNAL)
    work.write("features/steps/steps.py", STEPS)
    return work


def scenarios(count):
    return "Feature: a\n" + "".join(f"Scenario: {n}\nGiven it adds {n}\n" for n in range(count))


@pytest.mark.parametrize("flags", [[], ["--serial"]])
def test_feature_and_rule_hooks_run_as_under_behave(project, flags):
    project.write(
        "features/environment.py",
        """
        import sqlite3
        from journal import note

        class Helper:
            def __init__(self, context):
                self.context = context

        def before_feature(context, feature):
            note("before_feature", feature.name, feature.description, len(feature.walk_scenarios()), feature.filename)
            context.items, context._private, context.helper = [], feature.name, Helper(context)
            context.db = sqlite3.connect(":memory:")
            context.add_cleanup(context.db.close)
            context.add_cleanup(note, "feature cleaned up")

        def before_rule(context, rule):
            note("before_rule", rule.name, sorted(context.tags))
            context.items = ["rule"]

        def before_tag(context, tag):
            note("before_tag", tag)

        def before_scenario(context, scenario):
            context.db.execute("select 1")
            note(scenario.name, context._private, context.helper.context.scenario is scenario, sorted(context.tags))

        def after_tag(context, tag):
            note("after_tag", tag)

        def after_rule(context, rule):
            note("after_rule", rule.name, rule.status.name, context.items)

        def after_feature(context, feature):
            note("after_feature", feature.status.name, [s.status.name for s in feature.walk_scenarios()], context.items)
        """,
    )
    project.write(
        "features/a.feature",
        """
        @outer
        Feature: a
          About it.
          Scenario: one
            Given it adds 1
          @unwanted
          Scenario: not selected
            Given it adds 0
          Scenario Outline: row <n>
            Given it adds <n>
            Examples: some
              | n |
              | 2 |
              | 3 |
          @inner
          Rule: first
            Scenario: in the rule
              Given it adds 4
            Scenario: again
              Given it adds 5
          Rule: second
            Scenario: fails
              Given it fails
        """,
    )
    project.write(
        "features/b.feature", "Feature: b\n@unwanted\nScenario: no\nGiven it fails\nScenario: b\nGiven it adds 6"
    )
    project.run("behave", "--tags", "not @unwanted", JOURNAL="behave.txt", status=1)
    project.results(project.serve("team", *flags), "--tags", "not @unwanted", status=1)
    assert "after_rule first passed ['rule', '4', '5']" in project.read("behave.txt")
    assert project.read("journal") == project.read("behave.txt")


def test_each_run_has_its_own_feature_and_scenarios_at_once_share_it(project):
    project.write(
        "features/environment.py",
        FAILING_CLEAN_UP.replace('not context.items, "items were left behind"', "len(context.items) == 20"),
    )
    project.write("features/a.feature", scenarios(20))
    host = project.serve()
    project.results(host, "--parallel", "8")
    project.results(host, "--parallel", "8")
    assert hooks(project) == ["before_feature", "after_feature"] * 2


def hooks(project, journal="journal"):
    return [line for line in project.read(journal).splitlines() if not line.startswith("step")]


@pytest.mark.parametrize(
    ("steps", "flags"),
    [
        ("Given it adds 1", []),
        ("Given it fails once", ["--retry", "1"]),
        ("Given it fails\nScenario: never begun\nGiven it adds 1", ["--fail-fast"]),
    ],
)
def test_a_failure_of_after_feature_fails_the_run(project, steps, flags):
    project.write("features/environment.py", FAILING_CLEAN_UP)
    project.write("features/a.feature", f"Feature: a\nScenario: first\nGiven it adds 0\nScenario: second\n{steps}")
    printed = project.run("stepmesh", "run", "--team", project.serve().address, *flags, status=1)
    assert "After-run hook: behave's after_feature" in printed
    assert "features/a.feature: after_feature: items were left behind" in printed
    assert hooks(project) == ["before_feature", "after_feature"]


def test_every_instance_ends_the_features_that_it_has_begun(project):
    project.write("features/environment.py", FAILING_CLEAN_UP)
    project.write("features/a.feature", scenarios(4))
    teams = [word for name in "xy" for word in ("--team", project.serve(JOURNAL=name).address)]
    project.run("stepmesh", "run", *teams, "--format", "message:out.ndjson", status=1)
    assert hooks(project, "x") == hooks(project, "y") == ["before_feature", "after_feature"]
    assert project.read("out.ndjson").count('"testRunHookFinished"') == 2


def test_every_copy_ends_the_features_that_it_has_begun(project):
    project.write("features/environment.py", FAILING_CLEAN_UP)
    project.write("features/a.feature", scenarios(6))
    project.write("stepmesh.yaml", "services: {team: {command: stepmesh-behave team}}")
    printed = project.run("stepmesh", "run", "--environments", "2", status=1)
    assert hooks(project).count("after_feature") == hooks(project).count("before_feature")
    assert "After-run hook: behave's after_feature" in printed
    assert "items were left behind" in printed


@pytest.mark.parametrize(("clean_up", "status"), [("", 0), ("def after_feature(context, feature): pass", 1)])
def test_an_instance_that_is_gone_fails_the_run_only_if_it_had_something_to_clean_up(project, clean_up, status):
    project.write("features/environment.py", f"def before_feature(context, feature): context.items = []\n{clean_up}")
    project.write("other/steps/steps.py", STEPS.replace("it ", "the other ").replace("from journal import note", ""))
    project.write("features/a.feature", scenarios(2) + "Scenario: last\nGiven the other waits for the file go")
    hosts = [project.serve(), project.serve()]
    teams = [word for host in (*hosts, project.serve("other", "other")) for word in ("--team", host.address)]
    run = project.start("stepmesh", "run", *teams, "--team-wait", "1s", log="run")
    eventually(lambda: (project.folder / "waiting").exists())
    hosts[0].process.kill()
    hosts[0].process.wait()
    project.write("go", "")
    assert run.wait(PATIENCE) == status, project.read("run")
    assert ("had something of this run to clean up" in project.read("run")) == bool(status)


def test_a_draining_instance_waits_for_the_end_of_a_run_that_it_holds(project):
    project.write("features/environment.py", FAILING_CLEAN_UP)
    project.write("other/steps/steps.py", STEPS.replace("it ", "the other ").replace("from journal import note", ""))
    project.write("features/a.feature", scenarios(1) + "Scenario: last\nGiven the other waits for the file go")
    host = project.serve(STEPMESH_DRAIN=f"{PATIENCE}s")
    teams = ["--team", host.address, "--team", project.serve("other", "other").address]
    run = project.start("stepmesh", "run", *teams, log="run")
    eventually(lambda: (project.folder / "waiting").exists())
    host.process.terminate()
    eventually(lambda: host.describe().draining)
    project.write("go", "")
    assert run.wait(PATIENCE) == 1
    assert "After-run hook: behave's after_feature" in project.read("run")
    assert "clean-up was not delivered" not in project.read("run")
    assert host.process.wait(PATIENCE) == 0


def test_a_failure_of_before_feature_fails_all_of_its_scenarios(project):
    project.write("features/environment.py", FAILING_CLEAN_UP.replace('note("before_feature")', 'note("once"); 1 / 0'))
    project.write("features/a.feature", scenarios(2))
    printed = project.run("stepmesh", "run", "--team", project.serve().address, status=1)
    assert "2 scenarios (2 failed)" in printed
    assert project.read("journal").splitlines() == ["once", "after_feature"]


def test_the_hooks_get_a_feature_that_the_project_does_not_have(project):
    project.write(
        "features/environment.py",
        """
        def before_feature(context, feature):
            context.items = []
            feature.scenarios[1].skip("not today")
        """,
    )
    project.write("elsewhere/a.feature", scenarios(3))
    assert "(2 passed, 1 skipped)" in project.run("stepmesh", "run", "elsewhere", "--team", project.serve().address)
    assert "['0', '2']" in project.read("journal")


def test_gherkin_that_behave_cannot_read_gives_each_scenario_a_feature_of_its_own(project):
    project.write("features/environment.py", FAILING_CLEAN_UP.replace('"before_feature"', '"before", *feature.tags'))
    project.write("features/a.feature", "@tag\n" + scenarios(2) + "```\nfenced\n```")
    printed = project.run("stepmesh", "run", "--team", project.serve().address, status=1)
    assert "2 scenarios (2 failed)" in printed
    assert "behave cannot read this file" in printed
    assert hooks(project) == ["before tag", "after_feature"] * 2
