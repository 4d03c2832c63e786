import asyncio
from datetime import date

import parse
from behave import given, register_type, step, then, use_step_matcher, when


@parse.with_pattern(r"\d{4}-\d\d-\d\d")
def parse_day(text):
    return date.fromisoformat(text)


@parse.with_pattern(r"\w+")
def parse_name(text):
    return text.title()


register_type(Day=parse_day, Name=parse_name)


def copies(context, title):
    return context.books.execute("select sum(copies) from books where title = ?", [title]).fetchone()[0] or 0


@given("the shelf holds:")
def fill(context):
    context.books.executemany(
        "insert into books values (?, ?)", [(r["title"], int(r["copies"])) for r in context.table]
    )


@given("the usual shelf")
def usual(context):
    context.execute_steps("""
        Given the shelf holds:
          | title | copies |
          | Emma  | 2      |
    """)


@when('{who:Name} borrows "{title}" until {due:Day}')
def borrow_until(context, who, title, due):
    borrow(context, who, title)
    context.due = due


@when('{who:Name} borrows "{title}"')
def borrow(context, who, title):
    assert copies(context, title) > 0
    context.books.execute("insert into books values (?, -1)", [title])
    context.borrower = who


@when("it is returned on {day:Day}")
def give_back(context, day):
    context.fine = max(0, (day - context.due).days) * context.fee


@when("a note is left by {who} (and signed)")
def signed_note(context, who):
    context.night_box.append(f"{context.text} - {who}")


@when("a note is left by {who}")
def plain_note(context, who):
    context.night_box.append(str(context.text))


@given("the branch is the {name} one")
def set_branch(context, name):
    context.branch = name


@step("the branch is the {name} one")
async def check_branch(context, name):
    await asyncio.sleep(0)
    assert context.branch == name


@then("nobody has borrowed anything")
def nobody(context):
    assert "borrower" not in context


use_step_matcher("cfparse")


@then("the last borrower is one of {names:Name+}")
def among(context, names):
    assert context.borrower in names


use_step_matcher("re")


@then(r'(?P<count>\d+|no) cop(?:y|ies) of "(?P<title>[^"]+)" (?:is|are) left(?P<sadly>, sadly)?')
def left(context, count, title, sadly):
    assert copies(context, title) == (0 if count == "no" else int(count))
    assert (sadly is None) == (count != "no")
