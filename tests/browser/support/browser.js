import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import playwright, { chromium } from "playwright-core";

import { TIMEOUT_MS, findProgram, waitFor } from "./processes.js";
import { Site } from "./site.js";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {import("playwright-core").Browser} Browser */

/**
 * @typedef {object} Setup
 * @property {string} [config] The gateway's file.
 * @property {string} [token] What the test's own requests send.
 * @property {import("playwright-core").BrowserContextOptions} [browser]
 */

/** @returns {Promise<Browser>} */
export function launchChromium() {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? findProgram("chromium"),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ],
  });
}

/**
 * An ordinary Firefox. `playwright.firefox` only drives a patched build; this one speaks WebDriver
 * BiDi, and has no types yet.
 * @returns {Promise<Browser>}
 */
export function launchFirefox() {
  const executablePath = process.env.FIREFOX ?? findProgram("firefox-esr");
  return /** @type {any} */ (playwright)._bidiFirefox.launch({ executablePath });
}

/** @type {Browser} */
let browser;

/**
 * Tests that share one browser. They mostly wait for time to pass, so several run at once.
 * @param {string} name
 * @param {() => void} declare
 * @param {() => Promise<Browser>} [launch]
 */
export function pageSuite(name, declare, launch = launchChromium) {
  describe(name, { concurrency: 3 }, () => {
    before(async () => {
      browser = await launch();
    });
    after(() => browser.close());
    declare();
  });
}

/**
 * A test with a site and a blank page of its own. A script error or a breach of the
 * Content-Security-Policy fails it.
 * @param {string} name
 * @param {Setup} setup
 * @param {(page: Page, site: Site) => Promise<void>} body
 */
export function pageTest(name, setup, body) {
  it(name, async () => {
    const site = await Site.create();
    const context = await browser.newContext(setup.browser);
    try {
      site.token = setup.token ?? "";
      await site.start(setup.config ?? "");
      const page = await context.newPage();
      page.setDefaultTimeout(TIMEOUT_MS);
      /** @type {string[]} */
      const faults = [];
      page.on("pageerror", (error) => faults.push(String(error.stack)));
      page.on("console", (message) => {
        if (message.type() === "error" && !message.text().startsWith("Failed to load resource")) {
          faults.push(message.text());
        }
      });
      await body(page, site).catch(async (error) => {
        const text = await page.locator("body").innerText();
        throw new Error([error.stack, ...faults, "The page said:", text].join("\n"));
      });
      assert.deepEqual(faults, []);
    } finally {
      await context.close();
      await site.close();
    }
  });
}

/**
 * Waits until the page shows the text in an element that fits the selector.
 * @param {Page} page
 * @param {string} selector
 * @param {string | RegExp} text
 */
export async function sees(page, selector, text) {
  await page.locator(selector, { hasText: text }).first().waitFor();
}

/**
 * @param {Page} page
 * @param {string} selector
 * @param {number} count
 */
export async function seesCount(page, selector, count) {
  const check = () => page.locator(selector).count();
  await waitFor(async () => (await check()) === count, `${count} of ${selector}`);
}

/**
 * @param {Page} page
 * @param {string} name A button's whole text.
 */
export async function press(page, name) {
  await page.locator(".button").getByText(name, { exact: true }).click();
}

/**
 * How many separate lines a reading's chart has.
 * @param {Page} page
 * @param {string} field
 * @returns {Promise<number>}
 */
export async function linesOf(page, field) {
  const path = await page.locator(`[data-key=${field}] .chart .line`).getAttribute("d");
  return path?.match(/M/g)?.length ?? 0;
}

/**
 * @param {string} base
 * @param {string} id
 * @returns {string}
 */
export function deviceUrl(base, id) {
  return `${base}#/device?id=${encodeURIComponent(id)}`;
}
