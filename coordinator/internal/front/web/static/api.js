// Calls the coordinator, as the person who is signed in.

export const { project = "", user = "" } = document.body.dataset;

export class Refusal extends Error {
  /** @param {string} message @param {string} code one of gRPC's */
  constructor(message, code) {
    super(/^[a-z]+( |$)/.test(message) ? message[0].toUpperCase() + message.slice(1) : message);
    this.code = code;
  }
}

/** @param {string} method SERVICE/METHOD, or a path of the web app @param {object} request @returns {Promise<any>} */
export async function call(method, request) {
  const own = method.startsWith("/");
  let response, answer;
  try {
    response = await fetch(own ? method : `/stepmesh.api.v1.${method}`, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(request) });
    answer = await response.json();
  } catch {
    throw new Refusal("The coordinator is out of reach. Try again in a moment.", "unavailable");
  }
  if (response.ok) return answer;
  throw new Refusal(!own && answer.code === "unauthenticated" ? "You are signed out. Sign in again in another tab, and then go on here." : answer.message, answer.code);
}

/** Returns every page of a list. @param {string} method @param {object} request @returns {Promise<any[]>} */
export async function callAll(method, request) {
  /** @type {any[]} */
  const pages = [];
  do pages.push(await call(method, { ...request, pageSize: 1000, pageToken: pages.at(-1)?.nextPageToken }));
  while (pages.at(-1).nextPageToken);
  return pages;
}

/** @param {...(string|number)} parts */
export const address = (...parts) => `/${parts.join("/").split("/").map(encodeURIComponent).join("/")}`;

/** Returns a file's bytes as the API takes them. @param {File} file @returns {Promise<string>} */
export const contentOf = (file) => new Promise((resolve, reject) => {
  const reader = Object.assign(new FileReader(), {
    onload: () => resolve(String(reader.result).split(",")[1] ?? ""),
    onerror: () => reject(new Error(`${file.name} cannot be read. Drop files, and not folders.`)),
  });
  reader.readAsDataURL(file);
});
