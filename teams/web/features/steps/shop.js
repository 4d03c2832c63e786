import assert from "node:assert/strict";
import { Then, When } from "@cucumber/cucumber";
import { page } from "../support/browser.js";

// Team storefront has signed the customer in, so the browser needs only the cookie.
When("{word} opens the shop", { needs: ["storefront", "sign-in.<1>"] }, async function (/** @type {string} */ who) {
  const { url } = this.stepmesh.session.get("storefront");
  await page.context().addCookies([{ name: "visit", value: this.stepmesh.session.get(`sign-in.${who}`), url }]);
  await page.goto(url);
  await page.getByText(`Hello, ${who}.`).waitFor();
});

When("the button {string} is pressed", async (/** @type {string} */ name) => {
  await Promise.all([page.waitForEvent("load"), page.getByRole("button", { name }).click()]);
});

Then("the page says {string}", { repeatable: true }, async (/** @type {string} */ text) => {
  assert.equal(await page.getByRole("status").innerText(), text);
});

Then("the page shows a balance of {float} euros", { repeatable: true }, async (/** @type {number} */ euros) => {
  const shown = await page.getByTestId("balance").innerText();
  assert.equal(Number(shown), euros, `the page shows a balance of ${shown} euros`);
});
