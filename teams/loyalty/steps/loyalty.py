"""Ordinary behave steps. `context.stepmesh` joins them to the steps of other teams."""

import stepmesh
from behave import given, register_type, step, when
from cards import Tier
from parse_type import TypeBuilder

register_type(Tier=TypeBuilder.make_enum({tier.name.lower(): tier for tier in Tier}))


@given("{holder:w} has a {tier:Tier} loyalty card")
@stepmesh.options(provides=["loyalty-card", "loyalty-card.<1>"], examples=["Noor has a gold loyalty card"])
def has_card(context, holder, tier):
    """A plain card earns one point for each euro, and a gold card two."""
    number = context.cards.issue(holder, tier)
    context.add_cleanup(context.cards.close, number)
    print(f"issued card {number}")
    session = context.stepmesh.session
    card = {"number": number, "tier": tier.name.lower()}
    session[f"loyalty-card.{holder}"] = card
    # It is also "the loyalty card", unless that could mean somebody else's.
    if sum(key.startswith("loyalty-card.") for key in session) > 1:
        session.pop("loyalty-card", None)
    else:
        session["loyalty-card"] = card


@when("the loyalty card is scanned for the order")
@stepmesh.options(repeatable=True, needs=["loyalty-card", "order"])
def the_card_is_scanned(context):
    scan(context, "loyalty-card", "order")


@when("{holder:w}'s loyalty card is scanned for the order")
@stepmesh.options(repeatable=True, needs=["loyalty-card.<1>", "order.<1>"])
def a_holders_card_is_scanned(context, holder):
    scan(context, f"loyalty-card.{holder}", f"order.{holder}")


@step("the loyalty card shows {points:d} points")
@stepmesh.options(repeatable=True, needs=["loyalty-card"])
def the_card_shows(context, points):
    expect_points(context, "loyalty-card", points)


@step("{holder:w}'s loyalty card shows {points:d} points")
@stepmesh.options(repeatable=True, needs=["loyalty-card.<1>"])
def a_holders_card_shows(context, holder, points):
    expect_points(context, f"loyalty-card.{holder}", points)


def scan(context, card_key, order_key):
    session = context.stepmesh.session
    context.cards.scan(session[card_key]["number"], session[order_key]["url"])


def expect_points(context, card_key, points):
    shown = context.cards.points(context.stepmesh.session[card_key]["number"], context.stepmesh.trace_headers)
    assert shown == points, f"the card shows {shown} points, not {points}"
