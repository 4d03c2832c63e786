@traced
Feature: What happens between the components
  No team can see this from its own steps. The components must send their spans to Stepmesh, as they do when it starts them.

  Scenario: A return restocks the shelf, and then asks for one refund
    Given Noor has shoes worth 80 euros
    When the shoes come back unworn, 5 days old
    Then Stepmesh sees returns call inventory
    And Stepmesh sees 1 span of finance with:
      | name                      | POST /accounts/{id}/refunds |
      | http.response.status_code | 200                         |
    And Stepmesh sees returns call inventory before returns calls finance
    And Stepmesh sees no failed span
