// Runs the text as it stands, and puts the results beside its lines.
import { address, call, project } from "../api.js";
import { button, count, fill, find, link, make } from "../dom.js";
import { ask, attempt, tell } from "../notices.js";
import { written } from "../times.js";
import { noteOf, shown, wordsFor } from "./notes.js";

/** How long a trial stays open after a failure. */
const hold = "900s";

/** @param {string} status */
const stateOf = (status) => status.replace("STATUS_", "").replaceAll("_", " ").toLowerCase();

/** @param {any[]} steps those of one line */
function took(steps) {
  const ms = steps.reduce((sum, { tries = [], ended }) => sum + (tries.length && ended ? Date.parse(ended) - Date.parse(tries[0].started) : 0), 0);
  return ms < 1000 ? `${ms}ms` : `${(ms / 1000).toFixed(1)}s`;
}

/** @param {any} [step] the "within" of a step, or of a composite step that it is in */
const withinOf = (step) => [step, ...(step?.parents ?? []).map((/** @type {any} */ parent) => parent.step)].map((each) => each?.wait).find((wait) => wait?.within || wait?.withinWorkingDays >= 0);

/** A "within" pauses between its tries, and goes on trying until its time is up. Another wait may come before it. @param {any} [step] */
function endOf(step) {
  const within = (!step?.withinBegan || step.tries) && withinOf(step?.step);
  if (!within) return { trying: false, due: new Date(step?.due) };
  // Only the coordinator can count working days.
  if (!within.within) return { trying: true, limit: within.text.replace(/[ ,]+$/, "") };
  return { trying: true, due: new Date(Date.parse(step.withinBegan ?? step.reached) + 1000 * Number.parseFloat(within.within)) };
}

/** The steps of a composite step share its line, which shows the one that most needs a look. @param {any[]} steps */
function decisive(steps) {
  const notPassed = steps.filter((step) => step.status !== "STATUS_PASSED");
  return notPassed.find((step) => step.status !== "STATUS_SKIPPED") ?? notPassed[0] ?? steps[0];
}

export class Trial {
  /** @param {import("./sheet.js").Sheet} sheet @param {string} path @param {() => void} redraw */
  constructor(sheet, path, redraw) {
    this.sheet = sheet;
    this.path = path;
    this.redraw = redraw;
    /** @type {Map<number, any>} */
    this.scenarios = new Map();
    this.rows = sheet.rows;
    /** The editor's rows at each continuation, by "ORDINAL/HOLD". The steps from there on have their lines in those. @type {Map<string, any[]>} */
    this.laterRows = new Map();
    /** @type {any} */
    this.summary = { progress: {} };
    this.id = this.text = this.key = this.drawn = this.unanswered = "";
    this.going = false;
  }

  /** @param {string} environment @param {number[]} lines */
  async start(environment, lines) {
    await this.endHolds();
    if (this.going) throw new Error("The last trial has not finished. Cancel it, or cut its waits short.");
    const rows = this.sheet.rows, request = { project, trial: true, selection: { files: [{ path: this.path, text: this.sheet.text, lines }] }, settings: { environment, hold } };
    // After an answer was lost, the same request finds its run again.
    if (JSON.stringify(request) !== this.unanswered) [this.unanswered, this.key] = [JSON.stringify(request), crypto.randomUUID()];
    const { summary, warnings = [] } = await call("RunService/SubmitRun", { ...request, idempotencyKey: this.key });
    for (const row of rows) delete row.results;
    // What concerns a line of the file stands beside it already.
    for (const warning of warnings.filter((/** @type {string} */ text) => !text.startsWith(`${this.path}:`)).slice(0, 3)) tell(warning, "doubt");
    Object.assign(this, { id: summary.run.id, text: request.selection.files[0].text, rows, scenarios: new Map(), laterRows: new Map(), going: true, unanswered: "" });
    try {
      sessionStorage.setItem(this.memory, JSON.stringify({ id: this.id, text: this.text }));
    } catch {
      // A text too large to keep is only not picked up again.
    }
    this.show(summary);
    this.watch();
  }

  /** Lets a trial that is only held clean up, to make way for the next. */
  async endHolds() {
    const { held = 0, done = 0, total } = this.summary.progress;
    if (!this.going || !held || held + done < total) return;
    const { scenarios = [] } = await call("RunService/ListScenarios", { run: this.id, held: true, pageSize: 1000 });
    for (const { ordinal, hold } of scenarios) await call("RunService/ContinueScenario", { run: this.id, ordinal, hold, end: true });
    await this.watching;
  }

  /** Goes on from the failed step, with the text as it stands. @param {any} scenario */
  async goOn({ ordinal, held }) {
    if (held.unsettled && !(await ask("Run the step again?", "It may have had its effect. If so, it has it twice.", "I have checked"))) return;
    const files = [{ path: this.path, text: this.sheet.text }];
    this.laterRows.set(`${ordinal}/${held.number}`, this.sheet.rows);
    await call("RunService/ContinueScenario", { run: this.id, ordinal, hold: held.number, unsettled: held.unsettled, files });
    // News of its end may have come first.
    const now = this.scenarios.get(ordinal);
    if (now.held === held) Object.assign(now, { state: "running", held: undefined });
    this.show(this.summary);
  }

  get memory() { return `trial ${JSON.stringify([project, this.path])}`; }

  /** Picks up this tab's last trial of the file. Its results stand beside the lines only if those are the same. */
  resume() {
    const { id, text } = JSON.parse(sessionStorage.getItem(this.memory) ?? "{}");
    if (id) Object.assign(this, { id, text, rows: text === this.sheet.text ? this.sheet.rows : [], going: true }).watch();
  }

  watch() {
    this.watching = this.follow().catch((error) => {
      sessionStorage.removeItem(this.memory);
      tell(error.message, "bad");
    }).finally(() => (this.going = false));
  }

  async follow() {
    for (let cursor, complete = false; !complete; ) {
      try {
        /** @type {any} */
        const news = await call("RunService/FollowRun", { run: this.id, cursor });
        ({ cursor, complete } = news);
        for (const scenario of news.scenarios ?? []) this.take(scenario);
        this.show(news.summary);
      } catch (error) {
        if (/** @type {any} */ (error).code !== "unavailable") throw error;
        await new Promise((resolve) => setTimeout(resolve, 2000));
      }
    }
  }

  /** @param {any} scenario */
  take(scenario) {
    const { ordinal = 0, line } = scenario.plan, steps = scenario.attempts?.at(-1).steps ?? [], page = address("runs", this.id, "scenarios", ordinal);
    const held = scenario.hold, waits = !held && scenario.phase === "PHASE_WAITING", waiting = waits ? steps.findIndex((/** @type {any} */ step) => !step.ended) : -1;
    const continuations = (scenario.attempts?.at(-1).holds ?? []).filter((/** @type {any} */ each) => each.continued);
    const marked = (/** @type {string} */ state, /** @type {any[]} */ by) => (state === "passed" && by.length ? "continued" : state);
    const put = (/** @type {any} */ row, /** @type {object} */ result) => {
      if (row) row.results = (row.results ?? new Map()).set(ordinal, result);
    };
    for (const row of this.sheet.rows) row.results?.delete(ordinal);
    const whole = { state: held ? "held" : waits ? "waiting" : marked(stateOf(scenario.status), continuations), ...endOf(steps[waiting]), address: page, message: scenario.reason, cutBy: steps.find((/** @type {any} */ s) => s.cutBy)?.cutBy };
    put(this.rows[line - 1], { ...whole, took: "passed" });
    /** @type {Map<any, any[]>} */
    const byRow = new Map();
    for (const [position, step] of steps.entries()) {
      const row = this.rowsOf(ordinal, position, continuations)[step.step.line - 1];
      if (step.ended || position === waiting) byRow.set(row, [...(byRow.get(row) ?? []), step]);
    }
    for (const [row, all] of byRow) {
      const retried = continuations.filter((/** @type {any} */ each) => all.includes(steps[each.position ?? 0]));
      const step = decisive(all), passedOver = step.status === "STATUS_SKIPPED" && withinOf(step.step);
      put(row, {
        state: step.ended ? marked(stateOf(step.status), retried) : "waiting", ...endOf(step), took: took(all), cutBy: all.find((each) => each.cutBy)?.cutBy, address: `${page}?step=${steps.indexOf(step)}`,
        message: [step.message, !passedOver && step.tries?.at(-1).result?.message].filter(Boolean).join("\n"),
      });
    }
    this.scenarios.set(ordinal, { ...whole, name: scenario.plan.name, line, ordinal, waiting, held });
  }

  /** Returns the rows in which a step has its line. @param {number} ordinal @param {number} position @param {any[]} continuations */
  rowsOf(ordinal, position, continuations) {
    const last = continuations.findLast((each) => (each.from ?? 0) <= position);
    return (last && this.laterRows.get(`${ordinal}/${last.number}`)) ?? this.rows;
  }

  /** @param {any} scenario */
  choices(scenario) {
    const again = button("Continue", () => attempt(again, () => this.goOn(scenario)), "primary");
    return make("div.actions", again, this.action("Give up", "ContinueScenario", { ordinal: scenario.ordinal, hold: scenario.held.number, end: true }));
  }

  /** @param {string} label @param {string} method @param {object} request */
  action(label, method, request) {
    const element = button(label, () => attempt(element, () => call(`RunService/${method}`, { run: this.id, ...request })));
    return element;
  }

  /** @param {any} summary */
  show(summary) {
    const { run, progress } = summary;
    this.summary = summary;
    const all = [...this.scenarios.values()], cut = all.some((s) => s.cutBy);
    const resting = progress.held ? "held" : "waiting", passed = progress.continued ? "continued" : "passed";
    const state = !run.finished ? (progress.waiting && !progress.running ? resting : "running") : !progress.failed ? passed : run.cancelled ? "cancelled" : "failed";
    const panel = make("div",
      shown(noteOf(state, `${wordsFor(state)[0].toUpperCase()}${wordsFor(state).slice(1)}${cut ? ", with a wait cut short" : ""}`), "b"),
      make("p.soft", `${progress.done ?? 0} of ${count(progress.total, "scenario")} done · `, link(`Run ${this.id}`, address("runs", this.id))),
      (progress.holdups ?? []).map((/** @type {any} */ holdup) => make("p.wait", holdup.reason)),
      all.filter((s) => s.state !== "passed").slice(0, 10).map((s) => [
        make("p", shown(noteOf(s.state), "span"), ": ", link(s.name || "(no name)", s.address), s.waiting >= 0 && `, ${s.limit ?? `until ${written.until(s.due).replace(/ \(.*/, "")}`}`),
        s.held && make("p.soft", `It has failed, and stays open until ${written.until(new Date(s.held.until)).replace(/ \(.*/, "")}. Mend the step or the system, and go on from there.`),
        s.held?.calledUnrepeatable && make("p.soft", "The step is not repeatable, and runs again from its start."),
        s.held && this.choices(s),
        s.waiting >= 0 && this.action("Cut the wait short", "CutWait", { ordinal: s.ordinal, step: s.waiting }),
      ]),
      !run.finished && this.action("Cancel the trial", "CancelRun", {}));
    find("#trial").hidden = false;
    // Drawing it again would take a button away from under a finger.
    const drawn = panel.textContent + all.map((s) => [s.waiting, s.held?.number]);
    if (drawn !== this.drawn) {
      if (find("#trial:focus-within")) this.sheet.area.focus({ preventScroll: true });
      fill(find("#trial > div"), [...panel.children]);
    }
    this.drawn = drawn;
    this.redraw();
  }
}
