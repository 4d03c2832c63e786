"""Writes behave's tag expressions, old and new, in Cucumber's syntax."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from behave.tag_expression import model, v1


def write(expression: Any, known: Collection[str]) -> str:
    """A wildcard becomes those of the known tags that it matches. An expression that selects all is empty."""
    match expression:
        case v1.TagExpression():
            return _join("and", [_join("or", [_old_term(term) for term in terms]) for terms in expression.ands])
        case model.Matcher():
            matching = sorted(tag for tag in known if expression.evaluate([tag]))
            return _join("or", [literal(tag) for tag in (expression.pattern, *matching)])
        case model.Literal():
            return literal(expression.name)
        case model.Not():
            return f"not {write(expression.term, known)}"
        case model.And():
            return _join("and", [write(term, known) for term in expression.terms])
        case model.Or():
            return _join("or", [write(term, known) for term in expression.terms])
    return ""


def is_against_wildcard(expression: Any, tag: str, *, negated: bool = False) -> bool:
    """Says whether the tag matches a wildcard that stands under a "not"."""
    match expression:
        case model.Matcher():
            return negated and bool(expression.evaluate([tag]))
        case model.Not():
            return is_against_wildcard(expression.term, tag, negated=not negated)
        case model.And() | model.Or():
            return any(is_against_wildcard(term, tag, negated=negated) for term in expression.terms)
    return False


def literal(tag: str) -> str:
    return "@" + re.sub(r"[\\()\s]", r"\\\g<0>", tag)


def _old_term(term: str) -> str:
    return f"not {literal(term[1:])}" if term.startswith("-") else literal(term)


def _join(operator: str, terms: Sequence[str]) -> str:
    joined = f" {operator} ".join(terms)
    return f"({joined})" if len(terms) > 1 else joined
