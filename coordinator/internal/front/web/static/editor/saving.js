// Saves the text, and keeps what is not saved as a draft in this browser.
import { address, call, callAll, project } from "../api.js";
import { button, count, fill, find, make } from "../dom.js";
import { draftPrefix, draftsOf, moveDrafts } from "../drafts.js";
import { go, tell } from "../notices.js";
import { isMarker } from "./gherkin.js";

/** @param {...any} parts */
function banner(...parts) {
  fill(find("#banner"), parts.map((part) => (typeof part === "string" ? make("span.grow", part) : part)));
  find("#banner").hidden = !parts.length;
}

export class Saving {
  /** @param {import("./sheet.js").Sheet} sheet @param {string} path @param {number} revision */
  constructor(sheet, path, revision) {
    this.sheet = sheet;
    this.path = path;
    /** The revision that the text was made from, and the latest one that is known with its text. */
    this.base = revision;
    this.saved = { number: revision, text: sheet.area.defaultValue };
    this.key = draftPrefix(path) + crypto.randomUUID();
    this.kept = true;
    this.onstored = () => {};
    /**
     * The base of each text that was rewritten. Undo can bring such a text back, and saving it must then not drop the changes of others.
     * @type {Map<string, number>}
     */
    this.bases = new Map();
    sheet.addEventListener("change", () => {
      this.base = this.bases.get(sheet.text) ?? this.base;
      this.keep();
    });
    addEventListener("pagehide", () => this.keep());
    addEventListener("beforeunload", (event) => this.kept || event.preventDefault());
  }

  get dirty() { return this.sheet.text !== this.saved.text; }

  keep() {
    try {
      if (this.dirty) localStorage.setItem(this.key, JSON.stringify({ text: this.sheet.text, base: this.base, time: Date.now() }));
      else localStorage.removeItem(this.key);
      this.kept = true;
    } catch {
      this.kept = false;
    }
    find("#saved").textContent = this.dirty ? "Not saved" : "Saved";
  }

  /** Takes over the latest draft. An older one is offered once this one is saved or dropped. */
  recover() {
    for (const draft of draftsOf(this.path)) {
      if (this.dirty) break;
      if (draft.text !== this.saved.text) this.rebase(draft.text, draft.base);
      if (this.kept) localStorage.removeItem(draft.key);
    }
    if (this.dirty) banner("This is your draft, which you had not saved.", button("Drop the draft", () => this.drop()));
    this.keep();
  }

  /** @param {string} text @param {number} base */
  rebase(text, base) {
    this.bases.set(this.sheet.text, this.base).set(text, base);
    this.base = base;
    this.sheet.rewrite(text);
    this.keep();
  }

  drop() {
    this.rebase(this.saved.text, this.saved.number);
    banner();
  }

  async save() {
    const { text } = this.sheet;
    if (!(await this.store(text, []))) return this.merge(text);
    this.keep();
  }

  /** Stores a text that the editor is about to get, and changes to other files: all or nothing. @param {string} text @param {object[]} others */
  async saveTogether(text, others) {
    if (await this.store(text, others)) return;
    throw new Error("Nothing was changed, as one of the two files has been saved meanwhile. Go back and save, which brings that in. Then try again.");
  }

  /** Returns false if a file has moved on. @param {string} text @param {object[]} others */
  async store(text, others) {
    const marked = this.sheet.lines.findIndex((line) => isMarker(line) && line !== "=======");
    if (marked >= 0) {
      this.sheet.goTo(marked);
      throw new Error("Keep what is right of the two versions, and delete the three lines of marks. Then save.");
    }
    // Looking first spares the usual case of two authors a refusal. The save is still checked.
    const { revisions = [] } = await call("FileService/ListRevisions", { project, path: this.path, pageSize: 1 });
    if (revisions[0]?.number !== this.base) return false;
    try {
      const answer = await call("FileService/ChangeFiles", { project, changes: [{ path: this.path, baseRevision: this.base, text }, ...others] });
      // Going back from here to an earlier text is an edit of this revision, unless that text lacks what a merge has brought in.
      for (const [earlier, base] of this.bases) if (base === this.base) this.bases.set(earlier, answer.revisions[0].number);
      this.base = answer.revisions[0].number;
      this.saved = { number: this.base, text };
    } catch (error) {
      if (/** @type {any} */ (error).code === "aborted") return false;
      throw error;
    }
    banner();
    this.onstored();
    return true;
  }

  /** @param {{movedTo: string, number: number}} move */
  async follow({ movedTo: path, number }) {
    const revisions = (await callAll("FileService/ListRevisions", { project, path })).flatMap((page) => page.revisions);
    moveDrafts({ path: this.path, number: number - 1 }, revisions.find((revision) => revision.movedFrom === this.path));
    this.saved.text = this.sheet.text;
    go(address("projects", project, "files", path));
  }

  /** @param {string} text @returns {Promise<void>} */
  async merge(text) {
    const { revision, text: merged = "", conflicts = 0 } = await call("FileService/MergeFile", { project, path: this.path, baseRevision: this.base, text });
    if (!revision) throw new Error("The file is gone. Copy your text into a new one.");
    // What was typed meanwhile must be merged too.
    if (this.sheet.text !== text) return this.merge(this.sheet.text);
    const before = this.base;
    this.rebase(merged, revision.number);
    if (revision.movedTo) {
      this.base = before;
      this.bases.clear();
      this.keep();
      return banner(`Not saved yet: ${revision.author} has moved this file to ${revision.movedTo}.`, button("Take my text there", () => this.follow(revision)));
    }
    if (revision.deleted) return banner(`${revision.author} has deleted this file. Save again to bring it back with your text.`);
    if (!conflicts) return this.save().then(() => void tell(`Saved, together with the changes of ${revision.author}.`));
    this.sheet.goTo(this.sheet.lines.findIndex(isMarker));
    banner(`Not saved yet: ${revision.author} has changed the same lines. Both versions stand between marks, in ${count(conflicts, "place")}. Keep what is right, and save again.`);
  }
}
