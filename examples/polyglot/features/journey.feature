Feature: One journey, in several languages
  Finance, orders and returns write their steps in Go, inventory with godog, loyalty with behave,
  and shipping with Cucumber-JVM.

  Scenario: A refund takes back the points
    Given Noor has an account with 100 euros
    And Noor has a gold loyalty card
    And the warehouse holds 3 pairs in size 39
    When Noor buys shoes for 80 euros
    And the loyalty card is scanned for the order
    And the order ships by bike
    Then the loyalty card shows 160 points
    And 2 pairs are in stock
    When the shoes come back unworn, 5 days old
    Then after 3 seconds the account is credited with 80 euros
    And the loyalty card shows 0 points
    And 3 pairs are in stock
    And the parcel is addressed to Noor

  Scenario: Each customer has their own points and parcel
    Given Noor has an account with 100 euros
    And Noor has a gold loyalty card
    And Sam has an account with 100 euros
    And Sam has a plain loyalty card
    And the warehouse holds 3 pairs in size 39
    When Noor buys shoes for 80 euros
    And Sam buys shoes for 50 euros
    And Noor's loyalty card is scanned for the order
    And Noor's order ships by post
    Then Noor's loyalty card shows 160 points
    And Sam's loyalty card shows 0 points
    And the parcel is addressed to Noor
