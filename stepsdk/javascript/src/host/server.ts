// The gRPC server: its address and its TLS.

import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import {
  createSecureServer,
  createServer,
  type Http2SecureServer,
  type Http2Server,
  type Http2Session,
} from "node:http2";
import type { AddressInfo } from "node:net";
import { connectNodeAdapter } from "@connectrpc/connect-node";
import { StepService } from "../generated/stepmesh/step/v1/service_pb.js";
import { messageOf, StartError, say } from "../messages.js";
import { within } from "../time.js";
import type { Service } from "./service.js";
import { type Settings, type TlsFiles, withoutBrackets } from "./settings.js";

type Handler = ReturnType<typeof connectNodeAdapter>;

// In megabytes. Past Node's default of 10, a large result on its way would make the connection refuse other calls.
const options = { maxSessionMemory: 4096 };

export class Server {
  readonly #settings: Settings;
  readonly #server: Http2Server | Http2SecureServer;
  readonly #sessions = new Set<Http2Session>();

  constructor(service: Service, settings: Settings) {
    const handler = connectNodeAdapter({
      routes: (router) => router.service(StepService, service),
      connect: false,
      grpcWeb: false,
      readMaxBytes: 64 << 20,
      acceptCompression: [],
    });
    this.#settings = settings;
    this.#server = settings.tls ? secureServer(settings.tls, handler) : createServer(options, handler);
    this.#server.on("session", (session: Http2Session) => {
      this.#sessions.add(session);
      session.once("close", () => this.#sessions.delete(session));
    });
  }

  /** Returns the address, which it has also written to the address file. */
  async listen(): Promise<string> {
    const { host, port, tls, advertise, addressFile } = this.#settings;
    try {
      await once(this.#server.listen(port, withoutBrackets(host) || undefined), "listening");
    } catch (error) {
      throw new StartError(`cannot listen on ${host}:${port}: ${messageOf(error)}`);
    }
    const shownHost = ["0.0.0.0", "[::]"].includes(host) ? "" : host;
    const bound = `${shownHost}:${(this.#server.address() as AddressInfo).port}`;
    const address = (tls ? "tls://" : "") + (advertise || bound);
    if (addressFile) {
      writeAddress(addressFile, address);
    }
    return address;
  }

  /** Gives the replies that are on their way a moment to arrive. */
  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    for (const session of this.#sessions) {
      session.close();
    }
    await within(1000, closed);
  }
}

function writeAddress(file: string, address: string): void {
  try {
    writeFileSync(file, `${address}\n`);
  } catch (error) {
    throw new StartError(`STEPMESH_ADDRESS_FILE: ${messageOf(error)}`);
  }
}

function secureServer(files: TlsFiles, handler: Handler): Http2SecureServer {
  const server = createSecureServer({ ...options, requestCert: true, rejectUnauthorized: true }, handler);
  let inUse = "";
  const renew = (): void => {
    const pem = { cert: readFileSync(files.cert), key: readFileSync(files.key), ca: readFileSync(files.ca) };
    const all = Object.values(pem).join();
    if (all === inUse) {
      return;
    }
    // Node would take any text for an authority, and then turn every caller away.
    if (!pem.ca.includes("-----BEGIN CERTIFICATE-----")) {
      throw new Error(`${files.ca} has no certificate`);
    }
    server.setSecureContext({ ...pem, minVersion: "TLSv1.2" });
    inUse = all;
  };
  try {
    renew();
  } catch (error) {
    throw new StartError(`reading the STEPMESH_TLS_ files: ${messageOf(error)}`);
  }
  server.prependListener("connection", () => {
    try {
      renew();
    } catch (error) {
      say(`warning: reading the STEPMESH_TLS_ files again: ${messageOf(error)}`);
    }
  });
  return server;
}
