// The STEPMESH_* variables.

import { BlockList, isIP } from "node:net";
import { StartError } from "../messages.js";
import { longestTimer } from "../time.js";

export interface Settings {
  /** An IPv6 address has its brackets. */
  host: string;
  port: number;
  advertise: string;
  addressFile: string;
  environment: string;
  /** In milliseconds. */
  drain: number;
  linger: number;
  tls?: TlsFiles;
}

export interface TlsFiles {
  cert: string;
  key: string;
  ca: string;
}

const units = new Map(
  Object.entries({
    "ms millis millisecond milliseconds": 1,
    "s sec secs second seconds": 1000,
    "m min mins minute minutes": 60_000,
    "h hr hrs hour hours": 3_600_000,
    "d day days": 24 * 3_600_000,
    "w wk wks week weeks": 7 * 24 * 3_600_000,
  }).flatMap(([names, size]) => names.split(" ").map((name) => [name, size] as const)),
);
const amount = String.raw`(\d+(?:\.\d+)?|\.\d+) ?(${[...units.keys()].join("|")})(?![a-z])`;

export function readSettings(env: NodeJS.ProcessEnv): Settings {
  const listen = env.STEPMESH_LISTEN || "127.0.0.1:0";
  const [, host, port] = /^(\[[^\]]+]|[^:/]*):(\d{1,5})$/.exec(listen) ?? [];
  if (host === undefined || Number(port) > 65535) {
    throw new StartError(`STEPMESH_LISTEN is "${listen}": write HOST:PORT`);
  }
  const environment = env.STEPMESH_REGISTER ?? "";
  if (environment) {
    checkName("an environment", environment);
  }
  return {
    host,
    port: Number(port),
    advertise: env.STEPMESH_ADVERTISE ?? "",
    addressFile: env.STEPMESH_ADDRESS_FILE ?? "",
    environment,
    drain: readDuration("STEPMESH_DRAIN", env.STEPMESH_DRAIN || "30s"),
    linger: readDuration("STEPMESH_LINGER", env.STEPMESH_LINGER || "15s"),
    tls: readTls(env, host, listen),
  };
}

export function checkName(what: string, name: string): void {
  if (name.length > 63 || !/^[a-z0-9]+(-[a-z0-9]+)*$/.test(name)) {
    throw new StartError(
      `"${name}" cannot name ${what}: use up to 63 lower-case letters and digits, with single hyphens between them`,
    );
  }
}

export function withoutBrackets(host: string): string {
  return host.replace(/^\[(.*)]$/, "$1");
}

function readTls(env: NodeJS.ProcessEnv, host: string, listen: string): TlsFiles | undefined {
  const { STEPMESH_TLS_CERT: cert, STEPMESH_TLS_KEY: key, STEPMESH_TLS_CLIENT_CA: ca } = env;
  if (cert && key && ca) {
    return { cert, key, ca };
  }
  if (cert || key || ca || !isLoopback(withoutBrackets(host))) {
    throw new StartError(
      `serving steps on ${listen} needs TLS and a check on callers: ` +
        "set STEPMESH_TLS_CERT, STEPMESH_TLS_KEY, STEPMESH_TLS_CLIENT_CA",
    );
  }
  return undefined;
}

function isLoopback(host: string): boolean {
  const loopback = new BlockList();
  loopback.addSubnet("127.0.0.0", 8);
  loopback.addAddress("::1", "ipv6");
  return host === "localhost" || loopback.check(host, isIP(host) === 6 ? "ipv6" : "ipv4");
}

function readDuration(name: string, text: string): number {
  const lower = text.toLowerCase();
  if (!new RegExp(`^(?:0|${amount}(?:(?:,? (?:and )?)?${amount})*)$`).test(lower)) {
    throw new StartError(`${name} is "${text}": write a duration such as 45 seconds or 1m30s`);
  }
  let total = 0;
  for (const [, count, unit = ""] of lower.matchAll(new RegExp(amount, "g"))) {
    total += Number(count) * (units.get(unit) ?? 0);
  }
  return Math.min(total, longestTimer);
}
