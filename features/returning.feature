Feature: Returning shoes

  Rule: Shoes can come back for 30 days

    Background:
      Given Noor has shoes worth 85 euros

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
      Given Noor has shoes worth 85 euros
      When the shoes come back worn, 2 weeks old
      Then 2 pairs are in stock
      And within 30 seconds the account is credited with 42.50 euros

    # This one fails: a component has a fault, and it is not that of the failing step.
    @faulty
    Scenario: A half size goes back on its shelf
      Given Noor has shoes in size 38.5 worth 85 euros
      When the shoes come back unworn, 3 days old
      Then 3 pairs are in stock
