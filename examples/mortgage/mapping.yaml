# Binds the diagrams in cases/ to the hub's three interfaces. docs/messaging.md describes the keys.
team: mortgage-messages
system: Hub
timeout: 10 seconds
correlation: case
carry: [file]
types: {income: number}

data:
  the loan is {float} euros, repaid as {string}: [amount, repayment]
  "the applicants are:": table
  the deed has the number {string}: deed
  the entry has the number {string}: entry

checks:
  it shows {float} euros, repaid as {string}: [amount, repayment]
  "it lists the applicants:": table
  it is about the deed {string}: deed
  it names the entry {string}: entry
  the reason is {string}: reason

mappings:
  v1: soap-v1
  v2: soap-v2
  rest: rest

channels:
  soap-v1:
    wsdl: wsdl/v1.wsdl
    url: http://127.0.0.1:${STEPMESH_PORT_HUB}/v1/hub
    headers: {Reply-To: "{inbox}"}
    values:
      repayment: {annuity: A, linear: L}
    participants:
      Bank:
        sends:
          Application:
            service: Hub
            port-type: HubPortType
            operation: Apply
            fields: &v1-application
              case: ref
              amount: sum
              repayment: form
              applicant: person[{row}]/name
              income: person[{row}]/income
          Payout request: {service: Hub, operation: RequestPayout, fields: {file: dossier}}
        receives:
          Receipt: {answers: Application, fields: {file: dossier}}
          Rejection: {answers: Application, fault: Rejection, fields: {reason: text}}
          Payout: {answers: Payout request, fields: {amount: sum, repayment: form}}
          Confirmation: {service: Bank, operation: Confirm, fields: {case: ref, amount: sum, repayment: form, entry: entryNr}}
      Notary:
        receives:
          Deed order: {service: Notary, operation: OrderDeed, fields: *v1-application}
        sends:
          Deed: {answers: Deed order, fields: {deed: deedNr}}
      Land registry:
        receives:
          Registration: {service: Registry, operation: Register, fields: {case: ref, deed: deedNr}}
        sends:
          Entry: {answers: Registration, fields: {entry: entryNr}}

  soap-v2:
    wsdl: wsdl/v2.wsdl
    url: http://127.0.0.1:${STEPMESH_PORT_HUB}/v2/hub
    headers: {Reply-To: "{inbox}"}
    participants:
      Bank:
        sends:
          Application:
            service: Hub
            operation: Apply
            fields: &v2-application
              case: case
              amount: loan/amount
              repayment: loan/@repayment
              applicant: applicant[{row}]/name
              income: applicant[{row}]/income
          Payout request: {service: Hub, operation: RequestPayout, fields: {file: file}}
        receives:
          Receipt: {answers: Application, fields: {file: file}}
          Rejection: {answers: Application, fault: Rejection, fields: {reason: reason}}
          Payout: {answers: Payout request, fields: {amount: loan/amount, repayment: loan/@repayment}}
          Confirmation: {service: Bank, operation: Confirm, fields: {case: case, amount: loan/amount, repayment: loan/@repayment, entry: entry}}
      Notary:
        receives:
          Deed order: {service: Notary, operation: OrderDeed, fields: *v2-application}
        sends:
          Deed: {answers: Deed order, fields: {deed: deed}}
      Land registry:
        receives:
          Registration: {service: Registry, operation: Register, fields: {case: case, deed: deed}}
        sends:
          Entry: {answers: Registration, fields: {entry: entry}}

  rest:
    url: http://127.0.0.1:${STEPMESH_PORT_HUB}
    headers: {Reply-To: "{inbox}"}
    participants:
      Bank:
        sends:
          Application:
            rest: POST /mortgages
            fields: &rest-application
              case: $.case
              amount: $.amount
              repayment: $.repayment
              applicant: $.applicants[{row}].name
              income: $.applicants[{row}].income
          Payout request:
            rest: POST /mortgages/{file}/payout
        receives:
          Receipt: {answers: Application, fields: {file: $.file}}
          Rejection: {answers: Application, status: 422, fields: {reason: $.reason}}
          Payout: {answers: Payout request, fields: {amount: $.amount, repayment: $.repayment}}
          Confirmation: {rest: POST /bank, fields: {case: $.case, amount: $.amount, repayment: $.repayment, entry: $.entry}}
      Notary:
        receives:
          Deed order: {rest: POST /notary, fields: *rest-application}
        sends:
          Deed: {answers: Deed order, fields: {deed: $.deed}}
      Land registry:
        receives:
          Registration: {rest: POST /registry, fields: {case: $.case, deed: $.deed}}
        sends:
          Entry: {answers: Registration, fields: {entry: $.entry}}
