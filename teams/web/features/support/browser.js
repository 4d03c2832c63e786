// One browser for the process, and one page for the scenario that it is running.
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { After, AfterAll, Before, BeforeAll, BeforeStep, Status, setDefaultTimeout } from "@cucumber/cucumber";
import { chromium } from "playwright-core";
import which from "which";

/** @type {import("playwright-core").Browser} */
let browser;
/** @type {import("playwright-core").Page} */
export let page;

// Playwright's own timeouts are shorter, as its errors say more.
setDefaultTimeout(60_000);

BeforeAll(async () => {
  browser = await chromium.launch({ executablePath: await which("chromium") });
});

Before(async () => {
  const context = await browser.newContext({ viewport: { width: 800, height: 520 } });
  await context.tracing.start({ screenshots: true, snapshots: true });
  page = await context.newPage();
});

// What the browser asks of the shop becomes part of the step's trace.
BeforeStep(async function () {
  await page.setExtraHTTPHeaders(this.stepmesh.traceHeaders);
});

After(async function ({ result }) {
  try {
    if (result?.status === Status.FAILED) {
      this.attach(await page.screenshot(), { mediaType: "image/png", fileName: "page.png" });
      this.attach(await stopTrace(), { mediaType: "application/zip", fileName: "trace.zip" });
    }
  } finally {
    await page.context().close();
  }
});

AfterAll(async () => {
  await browser?.close();
});

/** Playwright writes a trace only to a file, which has the sign-in in it. */
async function stopTrace() {
  const folder = await mkdtemp(path.join(tmpdir(), "trace-"));
  try {
    const file = path.join(folder, "trace.zip");
    await page.context().tracing.stop({ path: file });
    return await readFile(file);
  } finally {
    await rm(folder, { recursive: true });
  }
}
