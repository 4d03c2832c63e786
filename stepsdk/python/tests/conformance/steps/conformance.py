"""The conformance team of docs/protocol.md."""

import threading
from collections import Counter

from behave import given
from behave.exception import StepNotImplementedError
from behave.runner import Context

lock = threading.Lock()
counters = Counter()
gates = {}


def gate(name):
    return gates.setdefault(name, threading.Event())


def echo(context, value):
    context.stepmesh.session["echo"] = value


@given("counter {name:S} goes up")
def count(context, name):
    with lock:
        counters[name] += 1


@given("counter {name:S} goes up and waits for its gate")
def count_and_wait(context, name):
    count(context, name)
    assert gate(name).wait(30), "the gate stayed shut"


@given("counter {name:S} goes up and waits for its gate even when asked to stop")
def count_and_keep_waiting(context: Context, name: str) -> None:
    count_and_wait(context, name)


@given("gate {name:S} opens")
def open_gate(context, name):
    gate(name).set()


@given("counter {name:S} is read")
def read(context, name):
    echo(context, counters[name])


@given('the step echoes {number:d} and "{text}"')
def echo_arguments(context, number, text):
    echo(context, [number, text])


@given("the step echoes its table")
def echo_table(context):
    echo(context, [context.table.headings, *(row.cells for row in context.table)])


@given("the step echoes its text")
def echo_text(context):
    echo(context, context.text)


@given("the step echoes its trace context")
def echo_trace(context):
    echo(context, context.stepmesh.trace_headers["traceparent"])


@given("the step moves {source:S} to {target:S}")
def move(context, source, target):
    session = context.stepmesh.session
    session[target] = session.pop(source)


@given("the step logs parameter {name:S}")
def log(context, name):
    print(context.stepmesh.params[name])


@given('the step keeps "{text}" secret')
def keep(context, text):
    context.stepmesh.session.set_secret("echo", text)
    print(text)


@given('the step fails with "{text}"')
def fail(context, text):
    raise AssertionError(text)


@given("the step is pending")
def pend(context):
    raise StepNotImplementedError("not written yet")


@given("the scenario remembers {word:S}")
def remember(context, word):
    context.word = word


@given("the scenario recalls its word")
def recall(context):
    echo(context, getattr(context, "word", ""))
