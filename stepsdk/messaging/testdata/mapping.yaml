# A buyer orders from a shop, and the shop orders from a supplier.
team: trade
system: Shop
correlation: ref
carry: [number]
types: {count: number}

data:
  the reference is {string}: ref
  the note is {string}: note
  the number is {string}: number
  the reason is {string}: reason
  "the lines are:": table

checks:
  it has the note {string}: note
  it has the number {string}: number
  it gives the reason {string}: reason
  "it has the lines:": table

mappings:
  soap11: soap11
  soap12: soap12
  rest: rest
  mixed: {Buyer: rest, "*": soap12}

channels:
  soap11:
    wsdl: wsdl/shop.wsdl
    url: http://shop.example/soap11
    participants:
      Buyer:
        sends:
          Order:
            operation: Place
            fields: &order
              ref: ref
              note: note
              item: line[{row}]/item
              count: line[{row}]/count
              colour: line[{row}]/@colour
        receives: &replies
          Receipt: {answers: Order, fields: {number: number}}
          Refusal: {answers: Order, fault: Refused, fields: {reason: reason}}
          Trouble: {answers: Order, fault: any}
      Supplier:
        receives:
          Order: {operation: Place, fields: *order}
        sends: *replies

  soap12:
    wsdl: wsdl/shop.wsdl
    url: http://shop.example/soap12
    participants:
      Buyer:
        sends:
          Order: {operation: Place, port: Port12, fields: *order}
        receives: *replies
      Supplier:
        receives:
          Order: {operation: Place, port: Port12, fields: *order}
        sends: *replies

  rest:
    url: http://shop.example
    participants:
      Buyer:
        sends:
          Order:
            rest: POST /orders
            fields: &rest-order
              ref: $.ref
              note: $.note
              item: $.lines[{row}].item
              count: $.lines[{row}].count
          Payment:
            rest: PUT /orders/{number}/payment
        receives: &rest-replies
          Receipt: {answers: Order, fields: {number: $.number}}
          Refusal: {answers: Order, status: 422, fields: {reason: $.reason}}
      Supplier:
        receives:
          Order: {rest: POST /supplier, fields: *rest-order}
          Notice:
            rest: POST /notices/{ref}
            fields: {note: $.note}
        sends: *rest-replies
