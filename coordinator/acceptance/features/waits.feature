Feature: Waits

  Background:
    Given team alpha runs
    And the file stepmesh.yaml:
      """
      teams: [<alpha>]
      """

  Scenario: A timer ends the wait, and a scenario that waits takes no slot
    Given the file features/a.feature:
      """
      Feature: Test
        Scenario: One
          Given alpha books one
          Then After 1.5 seconds, alpha books later
        Scenario: Two
          Given alpha books two
      """
    When I run `stepmesh run --sweep 0`
    Then the exit status is 0
    And "alpha books later" came at least 1500 ms after "alpha books one"
    And "alpha books later" came at least 0 ms after "alpha books two"
    And the diagnostics have "features/a.feature:4: waits until ... UTC (in ..."

  Scenario: Each try of "within" has a new execution id, and only the passing one changes the session
    Given the scenario:
      """
      Then within 1 minute alpha sees money
      And alpha reads tries
      """
    When I start `stepmesh run --sweep 0`
    And the ledger comes to show "alpha looks for money" 3 times
    And the gate money opens
    And it ends
    Then the exit status is 0
    And the ledger ends with "alpha reads 1"

  Scenario: "within" gives up when the time is up
    Given the scenario:
      """
      Then within 1 second alpha sees money
      """
    When I run `stepmesh run`
    Then the exit status is 1
    And the output has:
      """
      the step did not pass within 1s, by try ... Its last try said:
      money is not there
      """

  Scenario: A scenario that holds the only slot gives "within" no extra time
    Given the file features/a.feature:
      """
      Feature: Test
        Scenario: One
          Then within 2 seconds alpha sees money
        Scenario: Two
          Given alpha holds until money
      """
    When I start `stepmesh run`
    And it prints "did not pass within 2s"
    And the gate money opens
    And it ends
    Then the output has "2 scenarios (1 passed, 1 failed)"

  Scenario: "within" never repeats a step that is not repeatable
    Given the scenario:
      """
      Then within 5 seconds alpha books money
      """
    When I run `stepmesh run`
    Then the exit status is 1
    And the output has "team alpha has not marked this one as repeatable"
    And the ledger is empty

  Scenario: A time that cannot be kept stops the run before it begins
    Given the scenario:
      """
      Given alpha books one
      Then after 3 working hours alpha books two
      """
    When I run `stepmesh run`
    Then the exit status is 2
    And the diagnostics have "features/a.feature:5: cannot wait "after 3 working hours""
    And the ledger is empty

  Scenario: A pipeline refuses a long wait
    Given the scenario:
      """
      Given alpha books one
      Then after 2 days alpha books two
      """
    When I run `stepmesh run --max-wait 10m`
    Then the exit status is 2
    And the diagnostics have "the scenario may wait 2d, and max-wait is 10m"
    And the ledger is empty

  Scenario: --cut-waits shortens waits, and only the scenarios that lose time are marked
    Given the file features/a.feature:
      """
      Feature: Test
        Scenario: Long
          Given alpha books one
          Then after 2 days alpha books two
        Scenario: Short
          Given after 0.1 seconds alpha books three
          And within 1 hour alpha sees money
      """
    When the gate money opens
    And I run `stepmesh run --cut-waits 500ms --max-wait 10m --label artifact=v7 --format junit:junit.xml`
    Then the exit status is 0
    And "alpha books two" came at least 500 ms after "alpha books one"
    And the output has:
      """
      A wait was cut short, so these open no gate:
        features/a.feature:2  Long

      2 scenarios (2 passed)
      """
    And the file junit.xml has "after waiting 500ms, cut short by --cut-waits"
    When I run `stepmesh gate --label artifact=v7`
    Then the exit status is 1
    And the output has "1 of 2"
    And the output has "cut short  features/a.feature:2"

  Scenario: A "within" that --cut-waits ends does not pass, and a shortened pass is no last pass
    Given the scenario:
      """
      Given after 2 days alpha books one
      Then within 1 hour alpha sees money
      """
    When I run `stepmesh run --cut-waits 200ms`
    Then the exit status is 1
    And the output has "did not pass within 200ms, to which --cut-waits has shortened its 1h"
    When the gate money opens
    And I run `stepmesh run --cut-waits 0`
    Then the exit status is 0
    When I run `stepmesh trace 1`
    Then the output has "It has not passed in this environment before."
    When I run `stepmesh history features/a.feature:3`
    Then the output lacks "✓ passed"

  Rule: A wait ends though its timer is lost

    Background:
      Given NATS runs
      And the scenario:
        """
        Given alpha books one
        Then after 4 seconds alpha books later
        """

    Scenario: NATS comes back empty, and the timer is set again
      When I start `stepmesh run --nats <nats> --sweep 0`
      And NATS holds a timer
      And NATS is started again, empty
      And it ends
      Then the exit status is 0
      And "alpha books later" came at least 4000 ms after "alpha books one"

    Scenario: NATS stays away, and the sweep ends the wait
      When I start `stepmesh run --nats <nats> --sweep 1s`
      And NATS holds a timer
      And NATS is stopped
      And it ends
      Then the exit status is 0
      And "alpha books later" came at least 4000 ms after "alpha books one"
