// What every page does.
import { find, on } from "./dom.js";
import "./forms.js";
import { keepLive, navigate, openAnchor, refresh } from "./live.js";
import { attempt, tell, tellWarnings } from "./notices.js";
import { localise } from "./times.js";

const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme;
on("click", "#theme", () => {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = localStorage.theme = dark ? "light" : "dark";
});

on("click", "[data-open]", (opener) => find(`#${opener.dataset.open}`).showModal());
on("click", "[data-close]", (closer) => closer.closest("dialog").close());
on("click", "[data-copy]", (copier) => attempt(copier, async () => {
  await navigator.clipboard.writeText(find("output", copier.parentElement)?.value ?? location.href);
  tell("Copied.");
}));
on("click", "a[data-soft]", (anchor, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  navigate(anchor.href);
});
on("click", "[data-anchor] > summary", ({ parentElement: details }) => history.replaceState(null, "", location.pathname + location.search + (details.open ? "" : `#${details.id}`)));
document.addEventListener("visibilitychange", () => !document.hidden && Number(find("main").dataset.live) && refresh());

localise(document);
setInterval(() => localise(document, "time:is([data-as=until], [data-as=ago])"), 1000);
openAnchor();
tellWarnings();
keepLive();
