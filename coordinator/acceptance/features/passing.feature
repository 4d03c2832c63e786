Feature: A pass is a pass

  Rule: A try of "within" counts only if it ended in time

    Scenario: A slow try
      Given team alpha runs
      And the gate parcel opens
      And the scenario:
        """
        Then within 1 second alpha takes 2.5s to see parcel
        """
      When I run `stepmesh run --team <alpha> --label artifact=v7`
      Then the exit status is 1
      And the output has "nobody saw the step pass within 1s: the try that passed ended ... after the time was up"
      When I run `stepmesh gate --label artifact=v7`
      Then the exit status is 1

    Scenario Outline: Something is frozen until after the deadline
      Given team alpha runs
      And the scenario:
        """
        Then within 3 seconds alpha sees parcel
        """
      When I start `stepmesh run --team <alpha>`
      And it says "keeps trying"
      And <who> is frozen
      And 4500 ms pass
      And the gate parcel opens
      And <who> is thawed
      And it ends
      Then the exit status is 1
      And the output has "within 3s"

      Examples:
        | who         |
        | team alpha  |
        | the command |

    Scenario: A pass in time counts, though a frozen coordinator records it late
      Given team alpha runs
      And the gate parcel opens
      And the scenario:
        """
        Then within 4 seconds alpha takes 500ms to see parcel
        """
      When I start `stepmesh run --team <alpha>`
      And the ledger shows "alpha begins to look"
      And the command is frozen
      And 6000 ms pass
      And the command is thawed
      And it ends
      Then the exit status is 0

  Rule: A pass clears a failure only in the same setup

    Background:
      Given the scenario:
        """
        Then alpha sees parcel
        """

    Scenario: Another environment, way or team
      Given team alpha.local runs
      And the file stepmesh.yaml:
        """
        environments: {dev: {}, acceptance: {}}
        services:
          alpha:
            command: probe
            env: {PROBE_TEAM: alpha}
            ways: {mock: {env: {PROBE_VERSION: mock}}}
        """
      When I run `stepmesh run --env acceptance --label artifact=v8`
      And the gate parcel opens
      And I run `stepmesh run --env dev --label artifact=v8`
      And I run `stepmesh run --env acceptance --label artifact=v8 --use alpha=mock`
      And I run `stepmesh run --env acceptance --label artifact=v8 --team <alpha.local>`
      Then the exit status is 0
      When I run `stepmesh gate --label artifact=v8`
      Then the exit status is 1
      And the output has "failed  features/a.feature:3  Journey  run 1 in acceptance"
      When I run `stepmesh gate --label artifact=v8 --env dev`
      Then the exit status is 0
      When I run `stepmesh run --env acceptance --label artifact=v8 --set other=1`
      And I run `stepmesh gate --label artifact=v8`
      Then the exit status is 0

    Scenario: A team that is replaced at a resume, in a published run
      Given a coordinator serves team alpha
      And team alpha.local runs
      And the scenario:
        """
        Then after 2 seconds alpha sees parcel
        """
      And the file stepmesh.yaml:
        """
        teams: [<alpha>]
        """
      When I run `stepmesh run --label artifact=v9`
      And I start `stepmesh run --label artifact=v9 --publish <server>`
      And it says "waits until"
      And I kill it
      And the gate parcel opens
      And I run `stepmesh resume --team <alpha.local>`
      Then the exit status is 0
      When I run `stepmesh gate --label artifact=v9`
      Then the exit status is 1
      And the output has "run 1 in"

  Rule: A rerun makes good only what it repeats

    Scenario: An after-run hook has failed
      Given team alpha runs, with passing run-level hooks
      And the gate unbalanced opens
      And the scenario:
        """
        Given alpha books one
        """
      When I run `stepmesh run --team <alpha> --label artifact=v7 -f rerun:r.txt`
      Then the exit status is 1
      When I run `stepmesh gate --label artifact=v7`
      Then the exit status is 1
      And the output has "hook failed"
      When I run `stepmesh run --team <alpha> @r.txt -f junit:junit.xml`
      Then the exit status is 1
      And the output has "left out: the scenarios that passed, though an after-run hook of team alpha did not"
      And the file junit.xml has "failures="1""

    Scenario Outline: A team is killed in a step of a quarantined scenario
      Given a coordinator serves teams alpha and beta
      And the file features/a.feature:
        """
        Feature: A
          Scenario: Lost
            Given alpha holds until never
          Scenario: Flaky
            Given beta fails once at again
        """
      And I run `stepmesh quarantine features/a.feature:2 --until 7d --reason known`
      When I start `stepmesh run --team-wait 300ms --name <names> -f rerun:r.txt`
      And the ledger shows "alpha holds never"
      And team alpha is killed
      And it ends
      Then the exit status is 1
      When I run `<again>`
      Then the exit status is 1
      And the <stream> has "eft out: features/a.feature:2, as a step of it may have had its effect"
      And the output lacks "passed in"

      Examples:
        | names | again                | stream      |
        | Lost  | stepmesh run @r.txt  | output      |
        | .     | stepmesh run @r.txt  | output      |
        | Lost  | stepmesh rerun 1     | diagnostics |
        | .     | stepmesh rerun 1     | output      |

    Scenario: A run that cannot start leaves no earlier report behind
      Given team alpha runs
      And the scenario:
        """
        Given alpha books one
        """
      When I run `stepmesh run --team <alpha> -f rerun:r.txt -f junit:junit.xml`
      And I run `stepmesh run --team <alpha> @r.txt`
      Then the exit status is 0
      And the output has "Nothing was to be run."
      When I run `stepmesh run -f rerun:r.txt -f junit:junit.xml`
      Then the exit status is 2
      And there is no file r.txt
      And there is no file junit.xml

    Scenario: No threshold of a load run excuses an after-run hook
      Given team alpha runs, with passing run-level hooks
      And the gate unbalanced opens
      And the scenario:
        """
        Given alpha books one
        """
      When I run `stepmesh load --team <alpha> --rate 10/s --for 500ms --threshold 'failed<50%'`
      Then the exit status is 1
      And the output has "a run-level hook did not pass"

  Rule: A tag that was meant as a lock is one

    Scenario: A wrong spelling is refused, and a near miss is named
      Given team alpha runs
      And the scenario tagged @lock=db:
        """
        Given alpha books one
        """
      When I run `stepmesh run --team <alpha>`
      Then the exit status is 2
      And the diagnostics have "features/a.feature:2:1: the tag @lock=db locks nothing. A lock is written as @lock:db"
      And the ledger is empty
      Given the scenario tagged @exclusiv:
        """
        Given alpha books one
        """
      When I run `stepmesh run --team <alpha>`
      Then the diagnostics have "the tag @exclusiv locks nothing"
      When I run `stepmesh check --strict --team <alpha>`
      Then the exit status is 1
      And the output has "needs @exclusive"

  Rule: A handler that overruns keeps its locks and its place

    Scenario Outline: What it blocks ends as not run, until <end>
      Given the variable PROBE_CAP is "<cap>"
      And team alpha runs
      And the file features/a.feature:
        """
        Feature: A
          <tag>
          Scenario: Overruns
            Given alpha stubbornly holds until done
          <tag>
          Scenario: Blocked
            Given alpha books one
          <tag>
          Scenario: Blocked too
            Given alpha books two
        """
      When I run `stepmesh run --team <alpha> --step-timeout 200ms --team-wait 500ms -f junit:junit.xml`
      Then the exit status is 1
      And the output has "3 scenarios (1 timed out, 2 not run)"
      And the output has "a handler of team alpha at <alpha>, for features/a.feature:3 of run 1, which has overrun"
      And the diagnostics have "a handler of team alpha may still be running"
      When I run `stepmesh run --team <alpha> --team-wait 0s --name Blocked -f junit:junit.xml`
      Then the exit status is 1
      And the file junit.xml has "<failure"
      And the ledger books "alpha holds done"
      When <action>
      And I run `stepmesh run --team <alpha> --name Blocked`
      Then the exit status is 0

      Examples:
        | tag      | cap | end                  | action                                       |
        | @lock:db | 0   | it returns           | the gate done opens                          |
        |          | 1   | it returns           | the gate done opens                          |
        | @lock:db | 0   | a person releases it | I run `stepmesh release 1`                   |
        |          | 1   | its instance is gone | team alpha is killed and starts again        |

  Rule: A step that is handed on is a step like any other

    Background:
      Given the file stepmesh.yaml:
        """
        services:
          alpha: {command: probe, env: {PROBE_TEAM: alpha}}
          beta: {command: probe, env: {PROBE_TEAM: beta, PROBE_RUN_HOOKS: passing}}
          gamma: {command: probe, env: {PROBE_TEAM: gamma, PROBE_RUN_HOOKS: failing}}
        """

    Scenario: Its team is started, and gets its run-level hooks, every time
      Given the scenario:
        """
        Given alpha hands on "beta books one"
        """
      When I run `stepmesh run`
      Then the exit status is 0
      When I run `stepmesh run`
      Then the exit status is 0
      And the diagnostics have "Starting alpha…"
      And the diagnostics have "Starting beta…"
      Given the scenario:
        """
        Given after 2 seconds alpha hands on "beta books two"
        """
      When I start `stepmesh run`
      And it says "waits until"
      And I kill it
      And I run `stepmesh resume`
      Then the exit status is 0
      And the ledger is:
        """
        beta opens
        beta books one
        beta closes
        beta opens
        beta books one
        beta closes
        beta opens
        beta books two
        beta closes
        """

    Scenario: The hooks of its team are published with the run
      Given team alpha runs
      And a coordinator serves team alpha
      And the gate unbalanced opens
      And the scenario:
        """
        Given alpha hands on "beta books one"
        """
      When I run `stepmesh run --publish <server> --label artifact=v7`
      Then the exit status is 1
      When I run `stepmesh gate --label artifact=v7`
      Then the output has "hook failed"

    Scenario Outline: <sentence>
      Given the scenario:
        """
        Given alpha hands on "<sentence>"
        """
      When I run `stepmesh run`
      Then the exit status is 1
      And the output has "<why>"
      And the output lacks "undefined"

      Examples:
        | sentence                       | why                                                  |
        | Stepmesh kills beta            | the scenario does not have the environment to itself |
        | after 2 seconds beta books one | which starts with a wait. Only a scenario can wait   |
        | gamma books one                | a before-run hook of team gamma did not pass         |
