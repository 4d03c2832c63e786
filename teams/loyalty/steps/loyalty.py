"""Ordinary behave steps. `context.stepmesh` joins them to the steps of other teams."""

import stepmesh
from behave import given, register_type, step, when
from cards import Tier
from parse_type import TypeBuilder

register_type(Tier=TypeBuilder.make_enum({tier.name.lower(): tier for tier in Tier}))


@given("{holder:w} has a {tier:Tier} loyalty card")
@stepmesh.options(provides=["loyalty-card"], examples=["Noor has a gold loyalty card"])
def has_card(context, holder, tier):
    """A plain card earns one point for each euro, and a gold card two."""
    context.card = context.cards.issue(holder, tier)
    context.add_cleanup(context.cards.close, context.card)
    context.stepmesh.session["loyalty-card"] = {"number": context.card, "tier": tier.name.lower()}
    print(f"issued card {context.card}")


@when("the loyalty card is scanned for the order")
@stepmesh.options(repeatable=True, needs=["loyalty-card", "order"])
def scan(context):
    context.cards.scan(context.card, context.stepmesh.session["order"]["url"])


@step("the loyalty card shows {points:d} points")
@stepmesh.options(repeatable=True, needs=["loyalty-card"])
def shows(context, points):
    shown = context.cards.points(context.card, context.stepmesh.trace_headers)
    assert shown == points, f"the card shows {shown} points, not {points}"
