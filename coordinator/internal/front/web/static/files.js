// The buttons of a folder's page. Each makes all of its changes, or none.
import { address, call, callAll, contentOf, project } from "./api.js";
import { count, find, on } from "./dom.js";
import { moveDrafts } from "./drafts.js";
import { refresh } from "./live.js";
import { ask, attempt, go, tell } from "./notices.js";

const folder = find("#folder").dataset.path, extensions = find("#folder").dataset.extensions.split(" ");

const firstModel = `Categories:
  size: small, large

Results:
  price: low, high

Constraints:
  If size is small, then price is low
  If size is large, then price is high

Scenario Outline: A <size> parcel
  Then a <size> parcel has a <price> price
`;
const firstPICT = `Browser: Chrome, Firefox, Safari
System: macOS, Windows

IF [Browser] = "Safari" THEN [System] = "macOS";

Scenario Outline: <Browser> on <System>
  Then the site works in <Browser> on <System>
`;

// It has only comments, as a heading with no steps would keep the whole project from running.
const firstSteps = `# A composite step is a sentence made of other steps. Every scenario of this project can use it.
# Name each parameter in the heading, and write <name> where its value goes:
#
#   Step: {who:word} has shoes worth {price:int} euros
#     Given <who> has an account with 1000 euros
#     And <who> bought shoes for <price> euros

`;

/** @param {object[]} changes */
const change = (changes) => call("FileService/ChangeFiles", { project, changes });

/** @returns {Promise<{path: string, number: number}[]>} */
const listFiles = async () => (await callAll("FileService/ListFiles", { project })).flatMap((page) => page.files ?? []);

/** Returns a file, or all that is in a folder. @param {string} path */
const filesAt = async (path) => (await listFiles()).filter((file) => (path.endsWith("/") ? file.path.startsWith(path) : file.path === path));

/** Completes what was typed to a path of the same kind as another. @param {string} typed @param {string} like */
function pathLike(typed, like) {
  const path = typed.trim().replace(/^\/+|\/+$/g, "");
  if (like.endsWith("/")) return `${path}/`;
  return extensions.some((/** @type {string} */ extension) => path.toLowerCase().endsWith(extension)) ? path : path + like.slice(like.lastIndexOf("."));
}

/** @param {{title: string, label: string, value?: string, hint?: string, yes: string}} words @param {(name: string) => Promise<any>} work */
function askName({ title, label, value = "", hint = "", yes }, work) {
  const dialog = find("#naming"), form = find("form", dialog), field = find("input", dialog);
  find("h2", dialog).textContent = dialog.ariaLabel = title;
  find("label span", dialog).textContent = label;
  Object.assign(find("p.soft", dialog), { textContent: hint, hidden: !hint });
  find(".primary", dialog).textContent = yes;
  find("[data-problem]", dialog).hidden = true;
  field.value = value;
  form.onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    attempt(form, async () => {
      await work(field.value);
      dialog.close();
    });
  };
  dialog.showModal();
  field.setSelectionRange(value.lastIndexOf("/") + 1, value.replace(/\.\w+$/, "").length);
}

/** @param {string} path */
function firstText(path) {
  const name = path.replace(/^.*\/|\.\w+$/g, "").replace(/[-_]+/g, " ");
  const title = name.charAt(0).toUpperCase() + name.slice(1);
  if (/\.steps$/i.test(path)) return firstSteps;
  if (/\.cdt$/i.test(path)) return `Model: ${title}\n\n${firstModel}`;
  return /\.pict$/i.test(path) ? firstPICT : `Feature: ${title}\n\n  Scenario: `;
}

/** @param {File[]} files */
async function upload(files) {
  const numbers = new Map((await listFiles()).map((file) => [file.path, file.number]));
  const changes = await Promise.all(files.map(async (file) => {
    const path = (folder + file.name).normalize();
    return { path, baseRevision: numbers.get(path), data: await contentOf(file) };
  }));
  const taken = changes.filter((c) => c.baseRevision).map((c) => c.path);
  if (taken.length && !(await ask(`Replace ${count(taken.length, "file")}?`, `${taken.join(", ")}. The present text stays in the history.`, "Replace"))) return;
  await change(changes).catch((error) => Promise.reject(new Error(`Nothing was uploaded. ${error.message}`)));
  if (changes.length === 1 && /\.bpmn$/i.test(changes[0].path)) return go(address("projects", project, "files", changes[0].path));
  await refresh();
  tell(`Uploaded ${count(files.length, "file")}.`);
}

/** @type {Record<string, (path: string) => any>} */
const actions = {
  newFile: () => askName({ title: "New file", label: "Name", hint: "End the name in .steps for a file of composite steps.", yes: "Create" }, async (name) => {
    const path = folder + pathLike(name, ".feature");
    if (/\.bpmn$/i.test(path)) throw new Error("Draw a diagram in a BPMN modelling tool, and upload it.");
    await change([{ path, text: firstText(path) }]);
    go(`${address("projects", project, "files", path)}#L${/\.steps$/i.test(path) ? firstSteps.split("\n").length : 3}`);
  }),
  newFolder: () => askName({ title: "New folder", label: "Name", yes: "Create" }, (name) => change([{ path: folder + pathLike(name, "/"), text: "" }]).then(refresh)),
  upload: () => find("#upload").click(),
  rename: (from) => askName({ title: "Rename or move", label: "New path", value: from.replace(/\/$/, ""), yes: "Move" }, async (name) => {
    const to = pathLike(name, from);
    const files = to === from ? [] : await filesAt(from);
    const { revisions } = await change(files.map(({ path, number }) => ({ path, baseRevision: number, moveTo: to + path.slice(from.length) })));
    for (const [i, file] of files.entries()) moveDrafts(file, revisions[i]);
    await refresh();
  }),
  copy: (from) => askName({ title: "Copy", label: "Path of the copy", value: from.replace(/\/$|(\.\w+)$/, " copy$1"), yes: "Copy" }, async (name) => {
    const changes = [];
    for (const { path } of await filesAt(from)) {
      changes.push({ path: pathLike(name, from) + path.slice(from.length), text: (await call("FileService/GetFile", { project, path })).text ?? "" });
    }
    await change(changes).then(refresh);
  }),
  async remove(path) {
    const files = await filesAt(path);
    if (!(await ask(`Delete ${path}?`, "You can bring files back from “Deleted files”.", "Delete"))) return;
    await change(files.map(({ path, number }) => ({ path, baseRevision: number, delete: true }))).then(refresh);
  },
};

on("click", "[data-do]", (button) => attempt(button, async () => actions[button.dataset.do](button.closest("[data-path]")?.dataset.path)));
on("change", "#upload", (input) => attempt(input, () => upload([...input.files]).finally(() => (input.value = ""))));
for (const type of find("#upload") ? ["dragover", "dragleave", "drop"] : []) {
  on(type, "html", (_, event) => {
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop" && event.dataTransfer.files.length) attempt(find("#upload"), () => upload([...event.dataTransfer.files]));
  });
}
