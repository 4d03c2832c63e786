Feature: Nothing lost, nothing done twice

  Background:
    Given team alpha runs
    And team beta runs
    And the file stepmesh.yaml:
      """
      teams: [<alpha>, <beta>]
      """

  Rule: Resume finishes the run of a coordinator that was killed

    Scenario: In a step, which is still running at the resume
      Given the scenario:
        """
        Given alpha stores order as 7
        When alpha holds until paid
        Then beta reads order
        """
      When I start `stepmesh run --format junit:junit.xml`
      And the ledger comes to show "alpha holds paid"
      And I kill it
      Then there is no file junit.xml
      When I start `stepmesh resume`
      And it says "Resuming run 1."
      And the gate paid opens
      And it ends
      Then the exit status is 0
      And the ledger is:
        """
        alpha holds paid
        beta reads 7
        """
      And the file junit.xml has "tests="1" failures="0""

    Scenario: In a step, whose team is told to stop before the resume
      Given the scenario:
        """
        When alpha holds until paid
        Then beta books one
        """
      When I start `stepmesh run`
      And the ledger comes to show "alpha holds paid"
      And I kill it
      And team alpha is told to stop
      And the gate paid opens
      And I run `stepmesh resume`
      Then the exit status is 0
      And team alpha has stopped
      And the ledger is:
        """
        alpha holds paid
        beta books one
        """

    Scenario: Between two steps
      Given the scenario:
        """
        When alpha holds until paid
        Then beta books one
        """
      When I start `stepmesh run`
      And the ledger comes to show "alpha holds paid"
      And team beta is stopped
      And the gate paid opens
      And it says "team beta is offline"
      And I kill it
      And team beta starts again at the same address
      And I run `stepmesh resume`
      Then the exit status is 0
      And the ledger is:
        """
        alpha holds paid
        beta books one
        """

    Scenario: In a wait
      Given the scenario:
        """
        Given alpha books one
        Then after 3 seconds beta books later
        """
      When I start `stepmesh run`
      And it says "waits until"
      And I kill it
      And I run `stepmesh resume --sweep 0`
      Then the exit status is 0
      And the ledger is:
        """
        alpha books one
        beta books later
        """
      And "beta books later" came at least 3000 ms after "alpha books one"

    Scenario: In the clean-up of a cancelled run
      Given the scenario tagged @slow-clean-up:
        """
        Given after 2 days alpha books never
        """
      When I start `stepmesh run`
      And it says "waits until"
      And I press Ctrl-C
      And the ledger comes to show "alpha cleans up slowly"
      And I kill it
      And the gate cleaned opens
      And I run `stepmesh resume`
      Then the output has "Run 1 was cancelled"
      And the ledger is:
        """
        alpha cleans up slowly
        """

    Scenario: Resume leaves a live run alone, and run leaves a dead one alone
      Given the scenario:
        """
        When alpha holds until paid
        """
      And the file other.feature:
        """
        Feature: Other
          Scenario: Other
            Given beta books other
        """
      When I start `stepmesh run`
      And the ledger comes to show "alpha holds paid"
      And I run `stepmesh resume`
      Then the diagnostics have "Run 1 is left to the process that is executing it."
      When I kill it
      And I run `stepmesh run other.feature`
      Then the exit status is 0
      And the diagnostics have "1 earlier run in .stepmesh did not finish"
      When I run `stepmesh resume --cancel`
      Then the output has "1 scenario (1 cancelled)"
      And the ledger is:
        """
        alpha holds paid
        beta books other
        """

  Rule: Only the instance that got a step can say what became of it

    Scenario: A team that is killed in a step gives an unknown outcome, which nothing repeats
      Given the scenario tagged @hooks:
        """
        When alpha holds until paid
        Then beta books never
        """
      When I start `stepmesh run --retry 2 --format rerun:rerun.txt`
      And the ledger comes to show "alpha holds paid"
      And team alpha is killed
      And team alpha starts again at the same address
      And it ends
      Then the exit status is 1
      And the output has "outcome unknown (team alpha): When alpha holds until paid"
      And the ledger is:
        """
        alpha sets up
        beta sets up
        alpha holds paid
        beta cleans up
        alpha cleans up
        """
      And the file rerun.txt is:
        """
        # left out: features/a.feature:3, as a step of it may have had its effect
        """

    Scenario: Clean-up that cannot be delivered is reported
      Given the scenario tagged @hooks:
        """
        When alpha holds until paid
        """
      When I start `stepmesh run --team-wait 1s`
      And the ledger comes to show "alpha holds paid"
      And team alpha is killed
      And it ends
      Then the output has "1 scenario (1 outcome unknown)"
      And the output has "clean-up was not delivered: team alpha is offline"

    Scenario: A repeatable step goes to another instance, with the same execution id
      Given team alpha.2 runs
      And the scenario:
        """
        When alpha safely holds until paid
        """
      When I start `stepmesh run --team <alpha> --team <alpha.2> --team-wait 1s`
      And the ledger comes to show "alpha holds paid"
      And the instance that alpha holds paid is killed
      And the gate paid opens
      And it ends
      Then the exit status is 0
      And the ledger shows "alpha holds paid" 2 times
      And the ledger has 1 execution id

    Scenario: A step outlives a dropped connection
      Given team alpha is reached through a line that can be cut
      And the scenario:
        """
        When alpha holds until paid
        """
      When I start `stepmesh run --team <alpha>`
      And the ledger comes to show "alpha holds paid"
      And the line to team alpha is cut
      And it says "lost touch with the instance of team alpha"
      And the gate paid opens
      And the line to team alpha is mended
      And it ends
      Then the exit status is 0
      And the ledger is:
        """
        alpha holds paid
        """

    Scenario: A stopped team is offline, by name, and never undefined
      Given the scenario:
        """
        Given alpha books one
        And beta books one
        """
      And I run `stepmesh run`
      When team beta is stopped
      And I run `stepmesh run --team-wait 500ms`
      Then the exit status is 1
      And the output has "offline (team beta): And beta books one"
      And the output has "The step was not run"

    Scenario: A timeout whose handler never returned is not retried
      Given the scenario:
        """
        When alpha stubbornly holds until never
        """
      When I run `stepmesh run --step-timeout 200ms --retry 2`
      Then the output has "Its handler has not returned, and may still have an effect"
      And the output has "Check by hand before you run these again"
      And the ledger is:
        """
        alpha holds never
        """

  Rule: Ctrl-C cancels, and cleans up

    Scenario: A step stops, a wait ends, and the rest does not begin
      Given the file features/a.feature:
        """
        @hooks
        Feature: Test
          Scenario: Waits
            Given after 2 days beta books never
          Scenario: Works
            Given alpha holds until never
            And alpha books never
          Scenario: Queues
            Given alpha books never
        """
      When I start `stepmesh run --format rerun:rerun.txt`
      And the ledger comes to show "alpha holds never"
      And I press Ctrl-C
      And it ends
      Then the exit status is 1
      And the output has "3 scenarios (2 cancelled, 1 not run)"
      And the ledger is:
        """
        beta sets up
        alpha sets up
        alpha holds never
        alpha cleans up
        beta cleans up
        """
      And the file rerun.txt is:
        """
        features/a.feature:3:5:8
        """

    Scenario: A real result wins, and clean-up waits for it
      Given the scenario tagged @hooks:
        """
        When alpha stubbornly holds until paid
        """
      When I start `stepmesh run`
      And the ledger comes to show "alpha holds paid"
      And I press Ctrl-C
      And it says "Cancelling"
      And 300 ms pass
      Then the ledger ends with "alpha holds paid"
      When the gate paid opens
      And it ends
      Then the exit status is 0
      And the ledger ends with "alpha cleans up"

    Scenario: A second Ctrl-C leaves the rest to resume
      Given the scenario tagged @hooks:
        """
        When alpha stubbornly holds until paid
        And alpha books never
        """
      When I start `stepmesh run`
      And the ledger comes to show "alpha holds paid"
      And I press Ctrl-C
      And it says "Cancelling"
      And I press Ctrl-C until it ends
      And the gate paid opens
      And I run `stepmesh resume`
      Then the output has "2 steps (1 passed, 1 cancelled)"
      And the ledger ends with "alpha cleans up"

  Rule: A lost key is named at once

    Scenario: A resume does not wait for a run that it cannot finish
      Given the scenario:
        """
        Given alpha hides the parameter pin, reversed, as code
        And after 1 hour alpha reads code
        """
      When I start `stepmesh run --set pin=open-sesame-1`
      And it says "waits until"
      And I kill it
      And the variable STEPMESH_KEY is "another key, which opens nothing here"
      And I run `stepmesh resume`
      Then the exit status is 2
      And the diagnostics have "encrypted with another key"
      When I run `stepmesh resume --cancel`
      Then the exit status is 1
