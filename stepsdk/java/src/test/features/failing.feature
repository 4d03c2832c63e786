Feature: Steps that do not pass

  Scenario: A wrong total
    Given an empty basket
    Then the total is €1.00

  Scenario: Not written yet
    When the basket is shared

  Scenario: Not today
    When the shop is closed
    Then the total is €1.00

  @locked
  Scenario: A hook fails
    Given an empty basket

  @slippery
  Scenario: A step hook fails
    When the basket is shared
