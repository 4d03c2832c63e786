Feature: Outages
  These need services that Stepmesh has started, so they stand apart from the shop's other features.

  Scenario: A refund is paid once, though finance dies before its batch
    Given Noor has shoes worth 80 euros
    When the shoes come back unworn, 5 days old
    And Stepmesh kills finance
    And after 2 seconds Stepmesh brings finance back
    Then within 30 seconds the account is credited with 80 euros
    And after 2 seconds the bookings are:
      | kind     | amount |
      | deposit  | 100.00 |
      | purchase | -80.00 |
      | refund   | 80.00  |
