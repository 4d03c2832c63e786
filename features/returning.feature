Feature: Returning shoes

  Background:
    Given Noor has an account with 100 euros

  Rule: Shoes can come back for 30 days

    Background:
      Given the warehouse holds 3 pairs in size 39
      And Noor bought shoes for 85 euros

    Scenario: On the last day
      When the shoes come back unworn, 30 days old
      Then the return is accepted
      And the order is refunded

    Scenario: A day too late
      When the shoes come back unworn, 31 days old
      Then the return is refused
      And the order is open

  Rule: Only unworn shoes are sold again

    Scenario: Worn shoes give half of the price back
      Given the warehouse holds 3 pairs in size 39
      And Noor bought shoes for 85 euros
      When the shoes come back worn, 2 weeks old
      Then 2 pairs are in stock
      And within 30 seconds the account is credited with 42.50 euros

    # This one fails: a component has a fault, and it is not that of the failing step.
    @faulty
    Scenario: A half size goes back on its shelf
      Given the warehouse holds 3 pairs in size 38.5
      And Noor bought shoes for 85 euros
      When the shoes come back unworn, 3 days old
      Then 3 pairs are in stock
