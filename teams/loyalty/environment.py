from cards import Cards


def before_all(context):
    context.cards = Cards()
