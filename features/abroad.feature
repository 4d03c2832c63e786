Feature: Customers abroad
  No test can open an account at a foreign bank. A few are prepared by hand, and Stepmesh lends them.

  Background:
    Given the warehouse holds 3 pairs in size 39

  Scenario: A German account pays for shoes
    Given Noor has a prepared account in DE
    When Noor buys shoes for 80 euros
    Then the balance is 420 euros

  Scenario: Two customers at one bank pay for their own shoes
    Given Noor has a prepared account in DE
    And Sam has a prepared account in DE
    When Noor buys shoes for 80 euros
    And Sam buys shoes for 50 euros
    Then Noor's balance is 420 euros
    And Sam's balance is 450 euros
