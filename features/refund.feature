Feature: Refunds
  Finance pays refunds in a batch, so the money arrives some time after the shoes.

  Background:
    Given Noor has an account with 100 euros
    And the warehouse holds 3 pairs in size 39
    And Noor bought shoes for 80 euros

  Scenario: A return is refunded in the next batch
    When the shoes come back unworn, 5 days old
    Then the order is refunded
    And 3 pairs are in stock
    And after 3 seconds the account is credited with 80 euros
    And the bookings are:
      | kind     | amount |
      | deposit  | 100.00 |
      | purchase | -80.00 |
      | refund   | 80.00  |

  @overnight
  Scenario: The refund is on the evening's statement
    When the shoes come back unworn, 5 days old
    Then at end-of-day the balance is 100 euros
