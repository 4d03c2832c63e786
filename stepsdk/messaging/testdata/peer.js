// Plays the shop with the npm package soap. It passes each order on to the supplier, at the address
// in the order's Reply-To header, and hands back what its own client made of the supplier's answer.
const http = require("node:http");
const [, , library, wsdl, version] = process.argv;
const soap = require(library);

const forceSoap12Headers = version === "12";
const port = `Port${version}`;

function fault(reason) {
  const detail = { "o:Refusal": { "o:reason": reason } };
  if (!forceSoap12Headers) {
    return { Fault: { faultcode: "soap:Client", faultstring: "Refused", detail, statusCode: 500 } };
  }
  return { Fault: { Code: { Value: "soap:Sender" }, Reason: { Text: "Refused" }, Detail: detail, statusCode: 400 } };
}

async function place(order, _callback, _headers, request) {
  const client = await soap.createClientAsync(wsdl, { forceSoap12Headers, endpoint: `${request.headers["reply-to"]}/orders` });
  return new Promise((resolve, reject) => {
    client.Shop[port].Place(order, (error, receipt) => {
      const got = error?.root?.Envelope.Body.Fault;
      if (!error) {
        resolve({ number: `${receipt.number}, passed on` });
      } else {
        reject(fault(`${(got?.detail ?? got?.Detail)?.Refusal.reason ?? error}, passed on`));
      }
    }, { proxy: false });
  });
}

const server = http.createServer();
server.listen(0, "127.0.0.1", () => {
  soap.listen(server, {
    path: `/soap${version}`,
    services: { Shop: { Port11: { Place: place }, Port12: { Place: place } } },
    xml: require("node:fs").readFileSync(wsdl, "utf8"),
    uri: wsdl,
    forceSoap12Headers,
    callback: (error) => {
      if (error) throw error;
      console.log(`http://127.0.0.1:${server.address().port}`);
    },
  });
});
