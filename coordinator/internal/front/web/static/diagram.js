// Replaces a diagram with the file that its modelling tool has saved.
import { call, contentOf, project } from "./api.js";
import { find, on } from "./dom.js";
import { refresh } from "./live.js";
import { attempt, tell } from "./notices.js";

on("click", "#replace", () => find("#upload").click());
on("change", "#upload", (input) => attempt(input, async () => {
  const { path, revision } = find("#diagram").dataset;
  try {
    await call("FileService/ChangeFiles", { project, changes: [{ path, baseRevision: revision, data: await contentOf(input.files[0]) }] });
  } finally {
    input.value = "";
    await refresh();
  }
  tell("Uploaded. The earlier version is in the history.");
}));
