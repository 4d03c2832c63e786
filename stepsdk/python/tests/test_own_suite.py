"""What behave's configuration leaves out does not run."""

import json

import pytest

FEATURE = """
    Feature: NAME
      Scenario: plain
        Given it runs NAME-plain
      @slow.db @smoke
      Scenario: slow
        Given it runs NAME-slow
      @destructive
      Scenario: wipe
        Given it runs NAME-wipe
      @<kind>
      Scenario Outline: rows
        Given it runs NAME-<kind>
        Examples: some
          | kind        |
          | smoke       |
          | destructive |
"""


@pytest.fixture
def project(work):
    work.write(
        "features/steps/steps.py",
        """
        @given("it runs {name}")
        def runs(context, name):
            with open("ran", "a") as ran:
                print(name, file=ran)
        """,
    )
    work.write("features/a.feature", FEATURE.replace("NAME", "a"))
    (work.folder / "features/old").mkdir()
    (work.folder / "features/old/b.feature").write_bytes(FEATURE.replace("NAME", "b").replace("\n", "\r\n").encode())
    return work


def take_ran(project):
    ran = sorted(project.read("ran").split())
    project.write("ran", "")
    return ran


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("behave.ini", "[behave]\ndefault_tags = not @destructive"),
        ("setup.cfg", "[behave]\ntags = -destructive\n  ~@slow.db"),
        ("tox.ini", "[behave]\ntags = @smoke,@destructive"),
        ("pyproject.toml", '[tool.behave]\ndefault_tags = ["not (@slow.* or @nothing*)"]\nexclude_re = "old"'),
        (".behaverc", "[behave]\nname = pl.in\n  @1.2"),
        ("behave.ini", "[behave]\nname = (?<!x)rows$|wipe\ninclude_re = b.feature"),
        ("behave.ini", "[behave]\npaths = features/a.feature:5\n  features/old"),
    ],
)
def test_the_same_scenarios_run_as_under_behave(project, file, text):
    project.write(file, text)
    project.run("behave")
    under_behave = take_ran(project)
    assert 0 < len(under_behave) < 10
    project.run("stepmesh", "run", "--team", project.serve().address)
    assert take_ran(project) == under_behave


def test_the_manifest_has_an_own_suite_only_if_something_is_left_out(project):
    manifest = json.loads(project.run("stepmesh-behave", "team", "--manifest"))
    assert (manifest["runner"], manifest.get("ownSuite")) == ("behave", None)
    project.write("tox.ini", "[tox]")
    project.write("behave.ini", "[behave]\ntags = not @slow*")
    suite = json.loads(project.run("stepmesh-behave", "team", "--manifest"))["ownSuite"]
    assert (suite["source"], suite["tags"], len(suite["files"])) == ("behave.ini", "not (@slow* or @slow.db)", 2)


def test_what_is_asked_for_runs_all_the_same(project):
    project.write("behave.ini", "[behave]\ndefault_tags = not @destructive\nname = wipe|slow\nexclude_re = old")
    host = project.serve()
    project.results(host, "--tags", "@destructive")
    project.results(host, "--name", "plain")
    project.results(host, "features/old/b.feature:6")
    assert take_ran(project) == ["a-plain", "a-wipe", "b-slow"]


def test_the_summary_counts_what_is_left_out_and_a_foreign_scenario_is_refused(project):
    project.write("behave.ini", "[behave]\ndefault_tags = not @destructive")
    project.write("stepmesh.yaml", "services: {team: {command: stepmesh-behave team}}")
    wipe = "@destructive\nScenario: wipe\nGiven it runs wipe"
    project.write("features/a.feature", "Feature: a\nScenario: safe\nGiven it runs safe\n" + wipe)
    assert "1 scenario left out by behave.ini of team team" in project.run("stepmesh", "run", "features/a.feature")
    assert take_ran(project) == ["safe"]

    project.write("theirs/a.feature", "Feature: theirs\n@destructive\nScenario: their journey\nGiven it runs theirs")
    refusal = project.run("stepmesh", "run", "theirs", status=2)
    assert "theirs/a.feature:3" in refusal
    assert "@destructive" in refusal
    assert take_ran(project) == []
    project.run("stepmesh", "run", "theirs", "--tags", "@destructive")
    assert take_ran(project) == ["theirs"]


def test_a_wildcard_holds_for_a_tag_that_only_another_project_has(project):
    project.write("behave.ini", "[behave]\ndefault_tags = not @slow*")
    project.write("theirs/a.feature", "Feature: theirs\n@slowest\nScenario: a\nGiven it runs theirs")
    printed = project.run("stepmesh", "run", "theirs", "--team", project.serve().address, status=1)
    assert "behave.ini leaves out scenarios with the tag @slowest" in printed
    assert take_ran(project) == []


def test_a_file_that_is_left_out_stays_so_after_an_edit(project):
    project.write("behave.ini", "[behave]\nexclude_re = old")
    host = project.serve()
    project.write("features/old/b.feature", FEATURE.replace("NAME", "b") + "    # edited")
    project.results(host)
    assert {name[0] for name in take_ran(project)} == {"a"}


@pytest.mark.parametrize(
    "setting",
    [
        "exclude_re = new/",
        "include_re = /[ad].feature",
        "paths = features/old",
        "name = plain",
        "default_tags = @smoke",
        "default_tags = not @destructive or @sandboxed",
    ],
)
def test_files_that_come_after_the_start_are_filtered_as_under_behave(project, setting):
    project.write("behave.ini", f"[behave]\n{setting}")
    host = project.serve()
    project.write("features/new/c.feature", FEATURE.replace("NAME", "c"))
    project.write("features/old/d.feature", FEATURE.replace("NAME", "d"))
    project.write("features/old/b.feature", FEATURE.replace("NAME", "renamed"))
    project.run("behave")
    under_behave = take_ran(project)
    assert 0 < len(under_behave) < 20
    project.results(host)
    assert take_ran(project) == under_behave
    assert "behave.ini leaves it out" in project.read("out.json")


def test_a_tag_that_is_asked_for_runs_in_a_new_file(project):
    project.write("behave.ini", "[behave]\ndefault_tags = not @destructive")
    host = project.serve()
    project.write("features/c.feature", FEATURE.replace("NAME", "c"))
    project.results(host, "features/c.feature", "--tags", "@destructive")
    assert take_ran(project) == ["c-destructive", "c-wipe"]


@pytest.mark.parametrize("version", ["1.2.6", "1.2.7.dev5", "1.3.2", "1.4.0.dev0"])
def test_another_version_of_behave_is_refused_by_name(work, version):
    work.write("site/behave/__init__.py", f"__version__ = {version!r}")
    path = f"site:{work.env.get('PYTHONPATH', '')}"
    refusal = work.run("stepmesh-behave", "team", status=1, PYTHONPATH=path)
    assert refusal.startswith(f"stepmesh-behave: behave {version} cannot be served. This host needs 1.3.3")
