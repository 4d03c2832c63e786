from contextvars import Context, ContextVar

from stepmesh._host.variables import Variables

who: ContextVar[str] = ContextVar("who")


def test_a_clean_up_gets_the_variables_of_a_handler_that_has_not_returned() -> None:
    variables = Variables(Context())

    def handler() -> str:
        who.set("step")
        return variables.run(who.get)

    assert variables.run(handler) == "step"
