Feature: Composite steps

  Background:
    Given team alpha runs
    And team beta runs
    And the file stepmesh.yaml:
      """
      teams: [<alpha>, <beta>]
      """
    And the file features/parts/pay.steps:
      """
      Step: {what:word} is paid
        When alpha books <what>
        And alpha holds until <what>
        Then beta books <what>

      @slow
      Step: the batch has run
        Then beta books batch
      """

  Scenario: A crash in the middle resumes in the middle, with the text that the run began with
    Given the scenario:
      """
      Given rent is paid
      """
    When I start `stepmesh run`
    And the ledger comes to show "alpha holds rent"
    And I kill it
    And the file features/parts/pay.steps:
      """
      Step: {what:word} is paid
        Then beta books edited
      """
    And I start `stepmesh resume`
    And the gate rent opens
    And it ends
    Then the exit status is 0
    And the ledger is:
      """
      alpha books rent
      alpha holds rent
      beta books rent
      """

  Scenario: A run finds them under the configured paths, and beside the files that it names
    Given the file elsewhere/a.feature:
      """
      Feature: A
        Scenario: One
          Given the batch has run
          And it is near
      """
    And the file elsewhere/near.steps:
      """
      Step: it is near
        * alpha books near
      """
    When I run `stepmesh run elsewhere/a.feature`
    Then the exit status is 0
    And the ledger is:
      """
      beta books batch
      alpha books near
      """

  Scenario: Their tags select scenarios
    Given the file features/a.feature:
      """
      Feature: A
        Scenario: One
          Given the batch has run
        Scenario: Two
          Given alpha books two
      """
    When I run `stepmesh run --tags "not @slow"`
    Then the ledger is:
      """
      alpha books two
      """
    When I run `stepmesh run --tags @slow`
    Then the ledger ends with "beta books batch"
    And the ledger shows "alpha books two" 1 times

  Scenario: An edit of a composite step shuts the gate
    Given the scenario:
      """
      Given the batch has run
      """
    When I run `stepmesh run --label artifact=v7`
    And I run `stepmesh gate --label artifact=v7`
    Then the exit status is 0
    When the file features/parts/pay.steps:
      """
      Step: the batch has run
        Then beta books more
      """
    And I run `stepmesh gate --label artifact=v7`
    Then the exit status is 1
    And the output has "changed"

  Scenario: A cycle is refused before anything runs
    Given the file features/loop.steps:
      """
      Step: it goes round
        * alpha books once
        * it goes round
      """
    And the scenario:
      """
      Given it goes round
      """
    When I run `stepmesh run`
    Then the exit status is 2
    And the diagnostics have "it uses itself"
    And the diagnostics have "it goes round  features/loop.steps:1"
    And the ledger is empty

  Scenario: The waits inside count for max-wait
    Given the file features/long.steps:
      """
      Step: it settles
        * after 2 days alpha books late
      """
    And the scenario:
      """
      Given after 1 day it settles
      """
    When I run `stepmesh run --max-wait 60h`
    Then the exit status is 2
    And the diagnostics have "may wait 3d"

  Scenario: A shared coordinator gets them with the scenarios, and a rerun keeps their text
    Given a coordinator serves teams alpha and beta
    And the file features/flaky.steps:
      """
      Step: it wobbles
        * alpha fails once at mended
        * beta books first
      """
    And the scenario:
      """
      Given it wobbles
      """
    When I run `stepmesh run`
    Then the exit status is 1
    When the file features/flaky.steps:
      """
      Step: it wobbles
        * beta books edited
      """
    And I run `stepmesh push`
    And I run `stepmesh rerun 1`
    Then the exit status is 0
    And the ledger ends with "beta books first"
    When I run `stepmesh run --stored features/a.feature`
    Then the ledger ends with "beta books edited"
