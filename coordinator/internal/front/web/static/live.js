// Keeps a page current: it fetches the page again, and changes only what differs.
import { find, findAll } from "./dom.js";
import { tell } from "./notices.js";
import { localise } from "./times.js";

/** Unlike a parser, a request needs no leave to make markup. @param {string} url @returns {Promise<XMLHttpRequest>} */
const fetchPage = (url) => new Promise((resolve) => {
  const request = Object.assign(new XMLHttpRequest(), { responseType: "document", timeout: 60e3, onloadend: () => resolve(request) });
  request.open("GET", url);
  request.send();
});

/** These hold what the reader has done, which the server does not know. */
const readersOwn = ["open", "aria-busy"];

/** @param {any} old @param {any} fresh */
function morph(old, fresh) {
  if (!(old instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  } else if (old.hasAttribute("data-keep")) {
    return;
  }
  // A composite step opens and closes as it runs. In between, it stays as the reader has left it.
  if (old instanceof HTMLDetailsElement && old.dataset.unfolded !== fresh.dataset.unfolded) old.open = fresh.open;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (readersOwn.includes(name) || old.getAttribute(name) === fresh.getAttribute(name)) continue;
    if (fresh.hasAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
    else old.removeAttribute(name);
  }
  morphChildren(old, fresh);
}

/** @param {Element} old @param {Element} fresh */
function morphChildren(old, fresh) {
  /** @type {any} */
  let next = old.firstChild;
  for (const child of /** @type {any[]} */ ([...fresh.childNodes])) {
    const same = child.id ? [...old.children].find((other) => other.id === child.id) : next?.nodeName === child.nodeName && !next.id && next;
    if (!same) {
      old.insertBefore(child, next);
      continue;
    }
    // Moving an element would close its dialog and drop its focus, so what stands before it goes instead.
    while (next && next !== same) next = drop(next);
    if (!next) old.append(same);
    morph(same, child);
    next = same.nextSibling;
  }
  while (next) next = drop(next);
}

/** @param {ChildNode} node */
function drop(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

let timer = 0, turn = 0;
/** @type {HTMLElement | undefined} */
let outage;

export async function refresh() {
  clearTimeout(timer);
  const own = ++turn, began = Date.now(), { response, responseURL, status } = await fetchPage(location.href);
  if (own !== turn) return;
  const fresh = status < 500 && response && find("main", response);
  if (!fresh) {
    outage ??= tell("The coordinator is out of reach, so this page may be out of date. Runs go on when it is back.", "doubt");
    timer = setTimeout(refresh, 3000);
    return;
  } else if (new URL(responseURL).pathname !== location.pathname) {
    return location.assign(responseURL);
  }
  outage?.remove();
  outage = undefined;
  localise(fresh);
  document.title = response.title;
  morph(find("main"), fresh);
  keepLive(Date.now() - began);
}

/** A slow page, or one that nobody looks at, asks less often. @param {number} [took] */
export function keepLive(took = 0) {
  const seconds = Number(find("main").dataset.live);
  if (seconds) timer = setTimeout(refresh, document.hidden ? 30e3 : Math.max(1000 * seconds, 5 * took));
}

export function openAnchor() {
  const target = findAll("[data-anchor]").find((element) => `#${element.id}` === location.hash);
  if (target) target.open = true;
}

/** Shows another view of the same page, with an address of its own. @param {string} url @param {boolean} [replace] */
export function navigate(url, replace = false) {
  history[replace ? "replaceState" : "pushState"](null, "", url);
  addEventListener("popstate", refresh);
  return refresh();
}
