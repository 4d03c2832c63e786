"""behave can be told to strip the colon before a table or a doc string, as its 1.2.6 did."""

import pytest

STEPS = """
    def note(context, name=""):
        with open("ran", "a") as ran:
            print(repr(name), file=ran)

    given("the books")(note)
    given("a shelf of {name}")(note)
    use_step_matcher("re")
    given("a box of (?P<name>.+)")(note)
    from behave.cucumber_expression import use_step_matcher_for_cucumber_expressions
    use_step_matcher_for_cucumber_expressions()
    given("a crate of {word} here")(note)
    given("a pile/heap")(note)
"""


@pytest.fixture
def project(work):
    work.env["BEHAVE_STRIP_STEPS_WITH_TRAILING_COLON"] = "yes"
    work.write("features/steps/steps.py", STEPS)
    return work


def test_steps_get_the_values_that_behave_gives_them(project):
    texts = ["the books", "a shelf of maps", "a box of pens", "a crate of ink here", "a pile"]
    steps = [f"Given {text}{end}" for text in texts for end in ("", ":\n| a |", ':\n"""\na\n"""')]
    project.write("features/a.feature", "\n".join(["Feature: a", "Scenario: a", *steps, "Given a shelf of this:"]))
    project.run("behave")
    under_behave = project.read("ran")
    project.write("ran", "")
    project.results(project.serve())
    assert project.read("ran") == under_behave


def test_a_colon_before_nothing_is_not_stripped(project):
    project.write("features/a.feature", "Feature: a\nScenario: a\nGiven the books:")
    project.run("behave", status=1)
    assert "only before a table" in project.run("stepmesh", "run", "--team", project.serve().address, status=1)
    assert project.read("ran") == ""
