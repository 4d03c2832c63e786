Feature: Buying in a browser
  Team web drives Chromium with cucumber-js and Playwright. The other teams set the scene,
  and check the outcome, through their APIs.

  Background:
    Given the warehouse holds 3 pairs in size 39

  Scenario: A customer buys shoes
    Given Noor has an account with 100 euros
    And Noor is signed in
    When Noor opens the shop
    And the button "Buy" is pressed
    Then the page says "Thank you for your order."
    And the page shows a balance of 20 euros
    And Noor's balance is 20 euros
    And 2 pairs are in stock

  Scenario: A customer cannot pay
    Given Sam has an account with 50 euros
    And Sam is signed in
    When Sam opens the shop
    And the button "Buy" is pressed
    Then the page says "Sorry, the balance is too low."
    And the page shows a balance of 50 euros
    And 3 pairs are in stock
