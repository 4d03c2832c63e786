Feature: Cleaning up

  # This file is the last in the configuration's paths, and the tag waits for all other scenarios to end.
  @exclusive
  Scenario: Nothing is left behind
    Then the wallet has no customer, session, payment or mail
