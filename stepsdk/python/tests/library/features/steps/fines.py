from behave import then
from behave.cucumber_expression import define_parameter_type_with, use_step_matcher_for_cucumber_expressions

use_step_matcher_for_cucumber_expressions()
define_parameter_type_with("euros", r"\d+\.\d\d", float, float)


@then("{word} owes/pays {euros} euro(s)")
def owes(context, who, amount):
    assert (context.borrower, context.fine) == (who, amount)
