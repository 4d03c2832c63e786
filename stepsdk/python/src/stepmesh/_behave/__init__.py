"""A behave project as a team. Only this package touches behave."""
