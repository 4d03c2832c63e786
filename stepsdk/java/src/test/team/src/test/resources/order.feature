Feature: An order

  Scenario: It goes through the session
    Then order 7 comes back as it was set
