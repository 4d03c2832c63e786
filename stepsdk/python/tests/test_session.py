from decimal import Decimal

import pytest

from stepmesh import Session
from stepmesh._host.masking import Masker, parts
from stepmesh.step.v1.result_pb2 import Value


def test_no_digit_is_lost():
    session = Session({"sums": Value(json='{"a":[0.1,12345678901234567.89,12345678901234567890]}')})
    session["copy"] = session["sums"]
    assert session["copy"] == {"a": [0.1, Decimal("12345678901234567.89"), 12345678901234567890]}


def test_a_missing_key_names_those_that_are_there():
    with pytest.raises(KeyError, match=r"^the session has no key 'ordr'; it has order$"):
        Session({"order": Value(json="1")})["ordr"]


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


def test_the_parts_of_a_secret_are_hidden_also_where_they_overlap():
    masker = Masker(parts('{"version": 1, "pin": 4711, "keys": ["abcd", "cdef", "a b/c"]}'))
    assert masker.text("1 4711 abcdef a%20b%2Fc") == "1 [hidden] [hidden] [hidden]"
