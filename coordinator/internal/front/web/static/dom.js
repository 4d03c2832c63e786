// Finds and makes elements. Text only ever becomes text.

/** @param {string} selector @param {ParentNode} [root] @returns {any} */
export const find = (selector, root = document) => root.querySelector(selector);

/** @param {string} selector @param {ParentNode} [root] @returns {any[]} */
export const findAll = (selector, root = document) => [...root.querySelectorAll(selector)];

/** Leaves out the children that are empty. @param {Element} parent @param {...any} children */
export const fill = (parent, ...children) => parent.replaceChildren(...children.flat(2).filter(Boolean));

/** @param {string} name a tag, with any classes after dots @param {...any} children @returns {any} */
export function make(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  fill(element, ...children);
  return element;
}

/** @param {any} label @param {() => any} onclick @param {string} [kind] */
export const button = (label, onclick, kind = "") => Object.assign(make(`button.${kind}`, label), { type: "button", onclick });

/** @param {any} label @param {string} href */
export const link = (label, href) => Object.assign(make("a", label), { href });

/** @param {string} name */
export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("class", `icon ${name}`);
  svg.setAttribute("aria-hidden", "true");
  use.setAttribute("href", `#icon-${name}`);
  svg.append(use);
  return svg;
}

/** Listens for an event at every element that matches, now or later. @param {string} type @param {string} selector @param {(element: any, event: any) => any} handle */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target instanceof Element && event.target.closest(selector);
    if (element) handle(element, event);
  });
}

/** Calls a function once its calls have paused. @param {number} pause in milliseconds @param {() => any} work */
export function settled(pause, work) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, pause);
  };
}

/** @param {number} n @param {string} noun */
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
