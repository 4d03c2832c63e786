"""A behave-django project runs on its test database, and never on the real one."""

import pytest

from stepmesh.step.v1.result_pb2 import OUTCOME_PASSED, OUTCOME_STATE_LOST


@pytest.fixture
def site(work):
    work.write(
        "site_settings.py",
        """
        SECRET_KEY = "made up"
        INSTALLED_APPS = ["django.contrib.contenttypes", "django.contrib.auth", "behave_django"]
        SQLITE = "django.db.backends.sqlite3"
        DATABASES = {"default": {"ENGINE": SQLITE, "NAME": "real.db", "TEST": {"NAME": "test.db"}}}
        ROOT_URLCONF, STATIC_URL, urlpatterns = "site_settings", "/static/", []
        """,
    )
    work.write(
        "manage.py",
        """
        import os, sys
        from django.core.management import execute_from_command_line

        if __name__ == "__main__":
            os.environ.setdefault("DJANGO_SETTINGS_MODULE", "site_settings")
            execute_from_command_line(sys.argv)
        """,
    )
    work.write("groups.json", '[{"model": "auth.group", "pk": 1, "fields": {"name": "given"}}]')
    work.write(
        "features/steps/steps.py",
        """
        from behave_django.decorators import fixtures
        from django.contrib.auth.models import Group

        @step("a group is made")
        def make(context):
            Group.objects.create(name="made")

        @step("there is one group")
        def one(context):
            context.test.assertEqual(Group.objects.count(), 1)
            assert context.stepmesh.id and hasattr(context, "get_url")

        @fixtures("groups.json")
        @step("a group is given")
        def given(context):
            pass
        """,
    )
    return work


@pytest.mark.parametrize("flags", ["", "--django=--simple"])
def test_each_scenario_has_the_test_database_to_itself(site, flags):
    made = "Scenario: made\nWhen a group is made\nThen after 50 ms there is one group\n"
    given = "Scenario: given\nGiven after 1 ms a group is given\nThen there is one group\n"
    site.write("features/a.feature", "Feature: a\n" + made * 2 + given)
    site.write("stepmesh.yaml", f"services: {{web: {{command: stepmesh-behave web {flags}}}}}")
    assert "3 passed" in site.run("stepmesh", "run", "--parallel", "3")
    assert site.read("real.db") == ""
    assert not (site.folder / "test.db").exists()


def test_a_scenario_that_was_left_open_gives_way_and_cannot_pass(site):
    host = site.serve()
    for what, scenario in ("begin", "old"), ("a group is made", "old"), ("begin", "new"), ("a group is made", "new"):
        assert host.execute(what, scenario).result.outcome == OUTCOME_PASSED
    assert host.execute("there is one group", "old").result.outcome == OUTCOME_STATE_LOST
    assert host.execute("end", "old").result.outcome == OUTCOME_STATE_LOST


def test_a_project_that_sets_django_up_by_itself_is_refused(site):
    (site.folder / "manage.py").unlink()
    site.write(
        "features/environment.py",
        "import os, django\nos.environ['DJANGO_SETTINGS_MODULE'] = 'site_settings'\ndjango.setup()",
    )
    assert "would get no test database" in site.run("stepmesh-behave", "web", status=1)


def test_the_manifest_needs_no_database_and_reaches_none(site):
    assert '"lock": "web-database"' in site.run("stepmesh-behave", "web", "--manifest")
    site.write("features/environment.py", "from django.contrib.auth.models import Group\nGroup.objects.count()")
    assert "there is no test database" in site.run("stepmesh-behave", "web", "--manifest", status=1)
    assert not (site.folder / "test.db").exists()
