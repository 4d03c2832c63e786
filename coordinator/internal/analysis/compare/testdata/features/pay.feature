Feature: Pay

  Background:
    Given a pass

  Scenario: Plain
    Then a pass

  Scenario: Twin
    Then a pass

  Scenario: Twin
    Then a failure

  Scenario: Open
    Then a pending step

  Scenario: Unwritten
    Then nobody has this

  Scenario: Skips
    Then a skip

  Scenario: Flaky
    Then a flake

  @slow
  Scenario: Left out
    Then a pass

  @broken
  Scenario: Bad clean-up
    Then a pass

  Scenario Outline: Rows
    Then a <end>

    Examples:
      | end     |
      | pass    |
      | failure |

    Examples: More
      | end  |
      | pass |

  Rule: Cards

    Background:
      Given a pass

    Scenario Outline: Pay <n> euros
      Then a <end>

      Examples: Small
        | n | end     |
        | 1 | pass    |
        | 2 | failure |

    Scenario:
      Then a pass
