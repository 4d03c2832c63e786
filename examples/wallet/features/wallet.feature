Feature: Paying from a wallet

  Background:
    Given Noor signs up
    And within 15 seconds Noor has the mail "Confirm your address"
    And Noor follows the link in it
    And Noor signs in

  Scenario Outline: A new customer pays <amount> euros
    When Noor pays <amount> euros to the shop
    Then one payment of <amount> euros is announced
    And the books have <amount> euros from Noor
    And within 15 seconds the payment is settled
    And Noor sees a balance of <left> euros

    Examples: Twenty customers, who run at once
      | amount | left  |
      | 0.01   | 99.99 |
      | 0.10   | 99.90 |
      | 0.30   | 99.70 |
      | 1      | 99    |
      | 1.10   | 98.90 |
      | 2.50   | 97.50 |
      | 4.35   | 95.65 |
      | 7.07   | 92.93 |
      | 9.99   | 90.01 |
      | 12.50  | 87.50 |
      | 19.99  | 80.01 |
      | 20     | 80    |
      | 33.33  | 66.67 |
      | 42     | 58    |
      | 49.95  | 50.05 |
      | 50     | 50    |
      | 64.10  | 35.90 |
      | 80     | 20    |
      | 99.99  | 0.01  |
      | 100    | 0     |

  Scenario: One customer sends money to another
    Given Sam signs up
    And within 15 seconds Sam has the mail "Confirm your address"
    And Sam follows the link in it
    And Sam signs in
    When Noor sends 12.50 euros to Sam
    Then Noor sees a balance of 87.50 euros
    And within 15 seconds Sam sees a balance of 112.50 euros
