"""An existing behave project gives the same results through Stepmesh."""

import shutil

import pytest

from harness import PATIENCE, TESTS
from stepmesh.step.v1.result_pb2 import OUTCOME_PASSED


@pytest.fixture
def library(work):
    shutil.copytree(TESTS / "library", work.folder, dirs_exist_ok=True)
    return work


@pytest.mark.parametrize("flags", ["", "--serial"])
def test_hooks_and_steps_run_as_under_behave(library, flags):
    assert "6 scenarios passed, 0 failed, 1 skipped" in library.run("behave", JOURNAL="behave.txt")
    library.write("stepmesh.yaml", f"services: {{library: {{command: stepmesh-behave library {flags}}}}}")
    assert "6 passed" in library.run("stepmesh", "run", JOURNAL="stepmesh.txt")
    assert "Sorry,\\nit rained. - Noor', 'Me too." in library.read("behave.txt")
    assert library.read("stepmesh.txt") == library.read("behave.txt")


def test_scenarios_that_run_at_once_keep_their_state_apart(work):
    work.write(
        "features/steps/steps.py",
        """
        import threading
        everyone = threading.Barrier(100)

        @given("I am {n:d}")
        def be(context, n):
            context.n, context.thread = n, threading.current_thread()
            print("before", n)
            everyone.wait(60)
            print("after", n)

        @then("I am still {n:d}")
        def still(context, n):
            assert (context.n, context.thread) == (n, threading.current_thread())
        """,
    )
    scenarios = [f"Scenario: {n}\nGiven I am {n}\nThen I am still {n}" for n in range(100)]
    work.write("features/all.feature", "\n".join(["Feature: all", *scenarios]))
    results = work.results(work.serve(), "--parallel", "100")
    assert {name: steps[0]["output"] for name, steps in results.items()} == {
        str(n): [f"before {n}", f"after {n}"] for n in range(100)
    }


def test_serial_keeps_all_on_the_main_thread(work):
    work.write(
        "features/environment.py",
        """
        import sqlite3

        def before_all(context):
            context.db = sqlite3.connect(":memory:")
        """,
    )
    work.write("features/steps/steps.py", '@given("a query")\ndef query(context): context.db.execute("select 1")')
    work.write("features/a.feature", "Feature: a\nScenario: a\nGiven a query\nScenario: b\nGiven a query")
    assert "same thread" in str(work.results(work.serve(), status=1))
    assert len(work.results(work.serve("team", "--serial"), "--parallel", "2")) == 2


def test_parameters_are_user_data_and_a_repeatable_step_may_follow_within(work):
    work.write(
        "features/steps/steps.py",
        """
        @then("the third try sees {url}")
        def tries(context, url):
            context.tries = getattr(context, "tries", 0) + 1
            assert context.tries == 3
            assert dict(context.config.userdata) == {"url": url, "own": "1"}
        """,
    )
    work.write("features/environment.py", "def after_scenario(context, scenario): assert scenario.status == 'passed'")
    work.write("features/a.feature", "Feature: a\nScenario: a\nThen within 60 seconds the third try sees there")
    host = work.serve("team", "-D", "url=here", "-D", "own=1", "--repeatable", "the third try sees {url}")
    assert work.results(host, "--set", "url=there")["a"][0]["result"]["status"] == "passed"


def test_execute_steps_speaks_the_language_of_the_feature(work):
    work.write(
        "features/steps/steps.py",
        """
        @given("buiten")
        def outer(context):
            context.execute_steps("Gegeven binnen")

        @given("binnen")
        def inner(context):
            print(context.feature.name)
        """,
    )
    work.write("features/a.feature", "# language: nl\nFunctionaliteit: Huis\nScenario: a\nGegeven buiten")
    assert work.results(work.serve())["a"][0]["output"] == ["Huis"]


@pytest.mark.parametrize("flags", [[], ["--serial"]])
def test_context_variables_last_for_the_suite_or_for_one_scenario(work, flags):
    work.write("features/shared.py", "from contextvars import ContextVar\nwho = ContextVar('who')")
    work.write(
        "features/environment.py",
        """
        import decimal
        from shared import who
        decimal.getcontext().prec = 7

        def before_all(context):
            context.suite = who.set("suite")

        def before_scenario(context, scenario):
            print(who.get())
            context.own = who.set("scenario")

        def after_scenario(context, scenario):
            who.reset(context.own)

        def after_all(context):
            who.reset(context.suite)
            print("after_all has", decimal.getcontext().prec, hasattr(context, "stepmesh"))
        """,
    )
    work.write(
        "features/steps/steps.py",
        """
        import decimal
        from shared import who

        @given("a change")
        def change(context):
            who.set("step")
            decimal.getcontext().prec = 3

        @given("a look")
        def look(context):
            print(who.get(), decimal.getcontext().prec)
        """,
    )
    host = work.serve("team", *flags)
    assert [printed(host.execute("begin", scenario)) for scenario in ("one", "two")] == [["suite"], ["suite"]]
    host.execute("a change", "one")
    assert printed(host.execute("a look", "one")) == ["step 3"]
    assert printed(host.execute("a look", "two")) == ["scenario 7"]
    assert [printed(host.execute("end", scenario)) for scenario in ("one", "two")] == [[], []]
    host.process.terminate()
    assert host.process.wait(PATIENCE) == 0
    assert "after_all has 7 False" in work.read("log")


def printed(reply):
    assert reply.result.outcome == OUTCOME_PASSED, reply.result.message
    return [attachment.text for attachment in reply.result.evidence.attachments]
