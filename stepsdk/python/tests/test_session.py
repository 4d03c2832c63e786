from decimal import Decimal

import pytest

from stepmesh import Session
from stepmesh._host.masking import add_masks
from stepmesh.step.v1.result_pb2 import OUTCOME_FAILED, OUTCOME_PASSED, Evidence, Result, Value


def test_no_digit_is_lost():
    session = Session({"sums": Value(json='{"a":[0.1,12345678901234567.89,12345678901234567890]}')})
    session["copy"] = session["sums"]
    assert session["copy"] == {"a": [0.1, Decimal("12345678901234567.89"), 12345678901234567890]}


def test_a_missing_key_names_those_that_are_there():
    with pytest.raises(KeyError, match=r"^the session has no key 'ordr'; it has order$"):
        Session({"order": Value(json="1")})["ordr"]


def test_a_missing_key_with_a_name_says_who_has_one():
    session = Session({key: Value(json="1") for key in ("card.Zoë", "card.J. Doe", "cards", "order.Sam")})
    with pytest.raises(KeyError, match=r"^the session has no key 'card\.Sam'; it has 'card' for J\. Doe, Zoë$"):
        session["card.Sam"]


@pytest.mark.parametrize(
    ("key", "value"), [("", 1), ("k" * 201, 1), (1, 1), ("k", float("nan")), ("k", object()), ("k", "\udc80")]
)
def test_what_cannot_travel_is_refused_and_changes_nothing(key, value):
    session = Session({})
    with pytest.raises((ValueError, TypeError)):
        session[key] = value
    assert dict(session) == {}


def test_a_session_has_a_thousand_keys_at_most():
    session = Session({str(n): Value(json="1") for n in range(1000)})
    session["0"] = 2
    with pytest.raises(ValueError, match="1001 keys"):
        session["more"] = 1


def test_a_secret_value_that_was_not_kept_is_reported_as_a_mask():
    session, result = Session({}), Result()
    session.set_secret("token", "first")
    session.set_secret("token", "second")
    session._report(result)
    add_masks(result, [*session._secrets, *(f"nonce-{n}" for n in range(200))])
    assert result.masks[0] == '"first"'
    assert len(result.masks) == 201


def test_a_step_that_masks_too_much_fails_and_shows_nothing():
    result = Result(outcome=OUTCOME_PASSED, stack="x", evidence=Evidence(notes=["x"]))
    add_masks(result, ["x" * (9 << 20)])
    assert result == Result(outcome=OUTCOME_FAILED, message=result.message)
    assert "may mask 8 MiB" in result.message
