Feature: Set-up

  Background:
    Given a failure

  Scenario: After a bad background
    Then a pass

  Scenario: No steps
