"""A behave project that knows nothing of Stepmesh. Its hooks keep a journal, so that runners can be compared."""

import os
import sqlite3

from behave import fixture, use_fixture


def note(*words):
    with open(os.environ["JOURNAL"], "a") as journal:
        print(*words, file=journal)


@fixture
def night_box(context):
    context.night_box = []
    yield
    note("night box emptied of", context.night_box)


def before_all(context):
    context.fee = context.config.userdata.getfloat("fee")
    context.add_cleanup(note, "suite cleaned up")
    note("before_all")


def after_all(context):
    note("after_all")


def before_feature(context, feature):
    context.branch = "city" if "city" in feature.tags else "village"


def before_tag(context, tag):
    if tag == "fixture.night_box":
        use_fixture(night_box, context)
    if tag == "city":
        assert "branch" not in context, "a feature's tags come before its hook"
    else:
        note("before_tag", tag, "in", context.branch)


def before_scenario(context, scenario):
    note("before_scenario", context.feature.name, sorted(context.tags))
    if "closed" in scenario.tags:
        scenario.skip("the library is closed")
    context.books = sqlite3.connect(":memory:")
    context.books.execute("create table books (title, copies)")
    context.add_cleanup(context.books.close)


def before_step(context, step):
    note("before_step", step.step_type, step.name)


def after_step(context, step):
    note("after_step", step.status.name)


def after_scenario(context, scenario):
    note("after_scenario", scenario.status.name, context.books.execute("select count(*) from books").fetchone())
