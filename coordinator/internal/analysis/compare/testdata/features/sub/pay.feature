Feature: Pay

  Scenario: Plain
    Then a failure

  Scenario: Café - "<b>" & co.
    Then a pass
