Feature: The teams of a held scenario

  Rule: Services that the run started

    Background:
      Given the file stepmesh.yaml:
        """
        linger: 1s
        services:
          alpha: {command: exec probe, env: {PROBE_TEAM: alpha}}
          beta: {command: exec probe, env: {PROBE_TEAM: beta}}
        """
      And the scenario:
        """
        Given alpha books one
        Then alpha sees paid
        """

    Scenario: An edit brings in a team that the run has not started
      Given I run `stepmesh run`
      When I start `stepmesh run --hold 1h`
      And it says "is held until"
      And I run `sed -i 's/alpha sees paid/beta books two/' features/a.feature`
      And I run `stepmesh continue 2`
      Then the exit status is 0
      When it ends
      Then the exit status is 0
      And the diagnostics have "Starting alpha…"
      And the ledger shows "beta books two"

    Scenario: They outlive their process for as long as the hold, whatever linger says
      When I start `stepmesh run --hold 1m`
      And it says "is held until"
      And I kill it
      And 2500 ms pass
      And the gate paid opens
      And I run `stepmesh continue 1`
      Then the exit status is 0
      And "alpha books one" and "alpha looks for paid" were done by one process

    Scenario: A fresh set does not take the place of one that has stopped
      When I start `stepmesh run --hold 1m`
      And it says "is held until"
      And I kill it
      And I run `stepmesh env remove --all`
      And the gate paid opens
      And I run `stepmesh continue 1`
      Then the exit status is 2
      And the diagnostics have "the services that the run started have stopped"
      And the ledger books "one alpha looks for paid"

  Rule: A team that keeps state

    Background:
      Given the program shopping runs
      And the scenario:
        """
        Given a total of 5
        Then a totl of 5
        """
      And I start `stepmesh run --team <shopping> --hold 1h`
      And it says "is held until"
      And I run `sed -i 's/totl/total/' features/a.feature`

    Scenario: It still has the scenario
      When I run `stepmesh continue 1`
      Then the exit status is 0

    Scenario: What a restart has taken away is a named failure
      When team shopping is killed
      And team shopping starts again at the same address
      And I run `stepmesh continue 1`
      Then the exit status is 1
      And the diagnostics have "keeps a scenario's state in its process"
