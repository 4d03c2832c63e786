"""A failure of after_all, or of a clean-up that before_all has added, is never green."""

import pytest

from harness import PATIENCE

HOOK = "def after_all(context): assert False, 'a leak'"
CLEAN_UP = """
    def leak(): assert False, 'a leak'
    def before_all(context): context.add_cleanup(leak)
"""


@pytest.fixture
def project(work):
    work.write("features/a.feature", "Feature: a\nScenario: a\nGiven it runs\nScenario: b\nGiven it runs")
    work.write("features/steps/steps.py", "@given('it runs')\ndef runs(context): pass")
    return work


@pytest.mark.parametrize(("hooks", "flags"), [(HOOK, ""), (HOOK, "--serial"), (CLEAN_UP, "")])
def test_it_fails_the_run_that_the_host_was_started_for(project, hooks, flags):
    project.write("features/environment.py", hooks)
    project.write("stepmesh.yaml", f"services: {{team: {{command: stepmesh-behave team {flags}}}}}")
    printed = project.run("stepmesh", "run", status=1)
    assert "a leak" in printed
    assert "2 passed" in printed


@pytest.mark.parametrize("hooks", [HOOK, CLEAN_UP])
def test_it_fails_the_process_that_serves_many_runs(project, hooks):
    project.write("features/environment.py", hooks)
    host = project.serve()
    project.results(host)
    host.process.terminate()
    assert host.process.wait(PATIENCE) == 1
    assert "a leak" in project.read("log")


def test_a_kept_host_begins_the_suite_again_on_the_main_thread(project):
    project.write(
        "features/environment.py",
        """
        import threading

        def note(hook):
            with open("hooks", "a") as file:
                print(hook, threading.current_thread().name, file=file)

        def before_all(context): note("before")
        def after_all(context): note("after")
        """,
    )
    host = project.serve(STEPMESH_ONE_RUN="1")
    project.results(host)
    project.results(host)
    host.process.terminate()
    assert host.process.wait(PATIENCE) == 0
    assert project.read("hooks").splitlines() == ["before MainThread", "after MainThread"] * 2
