// Signing in, and taking up an invitation. Its code comes after the #, where no log has it.
import { call } from "./api.js";
import { find, findAll } from "./dom.js";

for (const field of findAll("[name=next]")) field.value = (new URLSearchParams(location.search).get("next") ?? "/") + location.hash;

async function offer() {
  const code = location.hash.slice(1) || sessionStorage.invitation || "";
  for (const field of findAll("[name=code]")) field.value = code;
  const { says, reset } = await call("/invitation", { code });
  find("#offer").textContent = says;
  Object.assign(find("#sign-in"), { href: "/sign-in?next=/join", onclick: () => (sessionStorage.invitation = code) }).parentElement.hidden = Boolean(reset);
  for (const form of findAll(reset ? "#newcomer" : find("#accept") ? "#accept" : "#provider, #newcomer")) form.hidden = false;
  if (reset) {
    Object.assign(find("[name=name]"), { value: reset, readOnly: true });
    find("h1").textContent = "A new password";
    if (find("#accept")) find("#offer").textContent += ` This browser is then signed in as ${reset}.`;
    find("#newcomer button").textContent = "Set the password";
  }
  find("form:not([hidden]) :is([name=name], button)").focus();
}

if (find("#offer")) {
  offer().catch((error) => Object.assign(find("#offer"), { textContent: `${error.message}.`, className: "notice bad" }));
  addEventListener("hashchange", () => location.reload());
}
