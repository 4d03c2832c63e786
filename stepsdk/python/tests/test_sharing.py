"""The attributes that --share names are kept in the session."""

import pytest

from stepmesh.step.v1.result_pb2 import OUTCOME_FAILED, Value

STEPS = """
    from decimal import Decimal

    @step("NAME does {code}")
    def does(context, code):
        exec(code)
"""


def test_unchanged_steps_of_two_teams_share_attributes(work):
    for team in "shop", "bank":
        work.write(f"{team}/steps/steps.py", STEPS.replace("NAME", team))
    work.write(
        "features/a.feature",
        """
        Feature: a
          Scenario: a
            When shop does context.order = dict(id=9223372036854775807, items=[]); context.own = 1
            And shop does context.total = Decimal("0.10000000000000000001"); context.pair = (1, 2)
            Then bank does assert context.order["id"] == 2**63 - 1 and "own" not in context
            And bank does assert context.total == Decimal("0.10000000000000000001")
            When bank does context.order["items"].append(${session.order.id}); del context.total
            Then shop does assert context.order["items"] == [2**63 - 1] and "total" not in context
            And shop does assert context.pair == (1, 2)
            When shop does context.stepmesh.session["total"] = 5
            Then shop does assert context.total == 5
          Scenario: b
            Then bank does assert "order" not in context
        """,
    )
    shop = work.serve("shop", "shop", "--share", "order,total", "--share", "pair")
    bank = work.serve("bank", "bank", "--share", "order, total")
    work.results(shop, "--team", bank.address)
    assert "0 errors" in work.run("stepmesh", "check", "--team", shop.address, "--team", bank.address)


@pytest.fixture
def host(work):
    work.write(
        "features/steps/steps.py",
        """
        VALUES = {"a set": {1}, "a number as key": [{1: 2}], "no number": float("nan"), "a text": "new"}
        for name, value in VALUES.items():
            step(name)(lambda context, value=value: setattr(context, "order", value))
        """,
    )
    host = work.serve("team", "--share", "order")
    host.execute("begin")
    return host


def test_a_value_that_json_cannot_hold_fails_the_step(host):
    for step in "a set", "a number as key", "no number":
        result = host.execute(step).result
        assert (result.outcome, dict(result.changes)) == (OUTCOME_FAILED, {})
        assert "context.order is shared with other teams, and JSON cannot hold its value" in result.message


def test_a_secret_stays_one(host):
    result = host.execute("a text", session={"order": Value(json='"old"', secret=True)}).result
    assert result.changes["order"] == Value(json='"new"', secret=True)


@pytest.mark.parametrize("name", ["table", "_own", "a.b", ""])
def test_a_name_that_cannot_be_shared_stops_start_up(work, name):
    assert "--share " in work.run("stepmesh-behave", "team", "--share", name, status=1)
