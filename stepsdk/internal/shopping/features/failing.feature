Feature: What goes wrong

  Scenario: A wrong total
    When I add 1 socks
    Then a total of 6
    And the usual

  Scenario: A wrong count
    Then 7 steps have begun

  Scenario: A pending step
    Given gift wrapping

  Scenario: A skipped step
    Given it is a holiday
    Then a total of 6

  Scenario: A panic
    When the till jams

  Scenario: A step under the wrong keyword
    When a total of 6

  @closed
  Scenario: A failed before-hook
    When I add 1 socks

  Scenario: An after-hook sets off the alarm
    When I add 1 socks
