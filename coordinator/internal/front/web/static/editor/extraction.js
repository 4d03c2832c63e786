// The dialog that turns the selected lines into a composite step. The coordinator does the rewriting.
import { call, callAll, project } from "../api.js";
import { fill, find, findAll, make, settled } from "../dom.js";
import { attempt, tell } from "../notices.js";

export class Extraction {
  /** @param {import("./sheet.js").Sheet} sheet @param {import("./saving.js").Saving} saving @param {() => string} environment */
  constructor(sheet, saving, environment) {
    this.sheet = sheet;
    this.saving = saving;
    this.environment = environment;
    this.dialog = find("#extraction");
    this.form = find("form", this.dialog);
    this.lines = { firstLine: 0, lastLine: 0 };
    this.asked = 0;
    // A preview that is still due must not wipe out the answer to the button.
    this.previewDue = false;
    const previewSoon = settled(400, () => this.previewDue && this.preview());
    this.form.oninput = () => {
      this.previewDue = true;
      previewSoon();
    };
    this.form.onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      attempt(this.form, () => this.finish());
    };
  }

  async open() {
    const { text, area: { selectionStart: from, selectionEnd: to }, readings } = this.sheet, lineAt = (/** @type {number} */ at) => text.slice(0, at).split("\n").length;
    // A selection of whole lines ends at the start of the next one.
    this.lines = { firstLine: lineAt(from), lastLine: lineAt(Math.max(from, to - 1)) };
    if (!readings.slice(this.lines.firstLine - 1, this.lines.lastLine).some(({ kind }) => kind === "step")) throw new Error("Select the steps that are to become one step.");
    const paths = (await callAll("FileService/ListFiles", { project })).flatMap((page) => page.files ?? []).map((file) => file.path).filter((path) => /\.steps$/i.test(path));
    const own = this.saving.path, folder = own.replace(/[^/]*$/, "");
    fill(find("datalist", this.dialog), paths.map((path) => new Option(path)));
    this.form.elements.file.value = paths.find((path) => path === own) ?? paths.find((path) => path.replace(/[^/]*$/, "") === folder) ?? own.replace(/\.\w+$/, ".steps");
    this.form.elements.sentence.value = "";
    this.asked++;
    this.show({});
    this.dialog.showModal();
  }

  ask() {
    const { sentence, file } = this.form.elements, renamed = findAll("#names input").filter((field) => field.value !== field.defaultValue);
    return call("CatalogService/ExtractSteps", {
      project, environment: this.environment(), file: { path: this.saving.path, text: this.sheet.text }, ...this.lines, sentence: sentence.value,
      stepsPath: file.value.trim().replace(/^\/+/, "").replace(/(\.steps)?$/i, (/** @type {string} */ ending) => ending || ".steps"),
      names: Object.fromEntries(renamed.map((field) => [field.dataset.value, field.value])),
    });
  }

  async preview() {
    if (!this.dialog.open || this.form.ariaBusy || !this.form.elements.sentence.value.trim()) return;
    const own = ++this.asked, answer = await this.ask().catch((error) => ({ problem: error.message }));
    if (own === this.asked) this.show(answer);
  }

  /** @param {{definition?: string, parameters?: {name: string, value: string}[], problem?: string}} answer */
  show({ definition = "", parameters = [], problem = "" }) {
    Object.assign(find("pre", this.dialog), { textContent: definition, hidden: !definition });
    Object.assign(find("[data-problem]", this.dialog), { textContent: problem, hidden: !problem });
    const fields = findAll("#names input");
    for (const field of fields.filter(({ value, defaultValue }) => value === defaultValue)) {
      field.value = field.defaultValue = parameters.find(({ value }) => value === field.dataset.value)?.name ?? field.value;
    }
    // Drawing them again would take a field away from under the cursor.
    if (problem || JSON.stringify(fields.map((field) => field.dataset.value)) === JSON.stringify(parameters.map(({ value }) => value))) return;
    fill(find("#names"), parameters.map(({ name, value }) => {
      const field = fields.find((other) => other.dataset.value === value && other.value !== other.defaultValue) ?? Object.assign(make("input"), { defaultValue: name, spellcheck: false });
      field.dataset.value = value;
      return make("label", make("span", `Name for ${value}`), field);
    }));
  }

  async finish() {
    this.asked++;
    this.previewDue = false;
    const { area } = this.sheet, { text, line, stepsChange } = await this.ask();
    if (!this.dialog.open) return;
    // The dialog can be closed meanwhile, and what is typed then would be overwritten.
    area.readOnly = true;
    try {
      await this.saving.saveTogether(text, stepsChange ? [stepsChange] : []);
    } catch (error) {
      if (!this.dialog.open) tell(/** @type {Error} */ (error).message, "bad");
      throw error;
    } finally {
      area.readOnly = false;
    }
    this.dialog.close();
    this.sheet.rewrite(text);
    this.sheet.goTo(line - 1);
    tell(`Saved, with the new step in ${stepsChange?.path ?? "this file"}.`);
  }
}
