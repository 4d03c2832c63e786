Feature: Choosing what runs, as in Cucumber

  Background:
    Given team alpha runs
    And the file stepmesh.yaml:
      """
      teams: [<alpha>]
      """
    And the file features/pay.feature:
      """
      Feature: Paying
        @manual
        Scenario: By hand
          Given alpha books hand

        @cards
        Rule: Cards
          Scenario Outline: In <land>
            Given alpha books <land>

            @eu
            Examples:
              | land |
              | nl   |
              | de   |

            Examples:
              | land |
              | us   |
      """

  Scenario Outline: <arguments>
    When I run `stepmesh run <arguments>`
    Then the exit status is 0
    And the ledger books "<booked>"

    Examples:
      | arguments                                   | booked        |
      | --tags @eu                                  | nl de         |
      | --tags @cards                               | nl de us      |
      | --tags 'not @slow and not @manual'          | nl de us      |
      | --tags @cards --tags 'not @eu'              | us            |
      | --name 'In (nl\|us)' --name hand            | hand nl us    |
      | features/pay.feature:15                     | de            |
      | features/pay.feature:12                     | nl de         |
      | features/pay.feature:7                      | nl de us      |
      | features/pay.feature:4                      | hand          |
      | features/pay.feature:19:3                   | hand us       |
      | features/pay.feature:14 ./features features | hand nl de us |
      | --order reverse                             | us de nl hand |
      | --order random:7                            | us nl hand de |
      | --dry-run                                   |               |

  Scenario: A line with no scenario is refused
    When I run `stepmesh run features/pay.feature:5`
    Then the exit status is 2
    And the diagnostics have "features/pay.feature:5: no scenario is at this line"

  Scenario: A dry run finds an undefined step, and stores nothing
    Given the scenario:
      """
      Given alpha books one
      Then after 2 days nobody knows this
      """
    When I run `stepmesh run --dry-run`
    Then the exit status is 1
    And the output has "5 scenarios (4 skipped, 1 undefined)"
    And there is no file .stepmesh/stepmesh.db

  Scenario: An empty rerun file runs nothing
    When I run `stepmesh run --format rerun:rerun.txt --tags @eu`
    And I run `stepmesh run @rerun.txt --format junit:junit.xml`
    Then the exit status is 0
    And the ledger books "nl de"
    And the file junit.xml has "tests="1" failures="0" errors="0" time="0.000" skipped="1""

  Scenario: With --fail-fast, what never ran is in the rerun file
    Given the scenario:
      """
      Given alpha fails once at first
      """
    When I run `stepmesh run --fail-fast --format rerun:rerun.txt`
    Then the output has "5 scenarios (1 failed, 4 not run)"
    And the file rerun.txt is:
      """
      features/a.feature:3
      features/pay.feature:3:14:15:19
      """
    When I run `stepmesh run @rerun.txt --format rerun:rerun.txt`
    Then the output has "5 scenarios (5 passed)"

  Scenario: A pass on a retry is flaky, has a fresh session, and is not in the rerun file
    Given the scenario:
      """
      Given alpha lacks order
      And alpha stores order as 1
      When alpha fails once at first
      """
    When I run `stepmesh run features/a.feature --retry 1 --format rerun:rerun.txt`
    Then the exit status is 0
    And the output has "Journey (attempt 1 of 2)"
    And the output has "Journey (attempt 2 of 2)"
    And the output has:
      """
      Flaky: passed only on a retry:
      features/a.feature:3 Journey (attempt 2)
      """
    And the file rerun.txt is:
      """
      """
