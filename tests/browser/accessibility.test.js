import assert from "node:assert/strict";
import axe from "axe-core";

import { deviceUrl, pageSuite, pageTest, press } from "./support/browser.js";
import { FREEZER, HOME_CONFIG, VIEWS, furnish } from "./support/home.js";

/** @typedef {import("playwright-core").Page} Page */

/**
 * Runs in the page.
 * @returns {string[]} Sideways scrolling, targets under 44 pixels, and words split over two lines.
 */
function layoutFaults() {
  const faults = document.documentElement.scrollWidth > innerWidth ? ["too wide"] : [];
  for (const target of Array.from(document.querySelectorAll("a, button, summary, input, select"))) {
    const { width, height } = target.getBoundingClientRect();
    if (target.checkVisibility() && Math.min(width, height) < 43.9) {
      faults.push(`small target: ${target.textContent}`);
    }
  }
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const node = texts.currentNode;
    for (const { 0: word, index } of (node.nodeValue ?? "").matchAll(/\b\w{2,16}\b/g)) {
      const range = new Range();
      range.setStart(node, index);
      range.setEnd(node, index + word.length);
      const lines = new Set(Array.from(range.getClientRects(), ({ top }) => Math.round(top)));
      if (node.parentElement?.checkVisibility() && lines.size > 1) {
        faults.push(`broken word: ${word}`);
      }
    }
  }
  return faults;
}

/**
 * @param {Page} page
 * @param {import("axe-core").RunOptions} options
 * @returns {Promise<string[]>}
 */
async function axeFaults(page, options) {
  /** @type {import("axe-core").AxeResults} */
  const { violations, passes } = await page.evaluate(`axe.run(${JSON.stringify(options)})`);
  assert.ok(passes.some(({ id }) => id === "color-contrast"));
  return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}

/** @param {Page} page */
async function checkView(page) {
  assert.deepEqual(await page.evaluate(layoutFaults), [], page.url());
  await page.emulateMedia({ colorScheme: "light" });
  assert.deepEqual(await axeFaults(page, { preload: false }), [], page.url());
  await page.emulateMedia({ colorScheme: "dark" });
  assert.deepEqual(
    await axeFaults(page, { preload: false, runOnly: ["color-contrast"] }),
    [],
    page.url(),
  );
}

pageSuite("on a phone", () => {
  const phone = { config: HOME_CONFIG, browser: { viewport: { width: 360, height: 740 } } };
  pageTest(
    "every view passes axe, light and dark, and suits a thumb",
    phone,
    async (page, site) => {
      await furnish(site);
      await page.goto(site.url);
      await page.evaluate(axe.source);
      for (const [view, content] of VIEWS) {
        await page.goto(`${site.url}#/${view}`);
        await page.locator(content).first().waitFor();
        await checkView(page);
      }
      await page.goto(deviceUrl(site.url, FREEZER));
      await press(page, "Edit");
      await checkView(page);
      await site.gateway.stop();
      await page.locator("main.outdated").waitFor();
      await checkView(page);
      const background = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
      assert.match(background, /^rgb\(\d\d?, \d\d?, \d\d?\)$/);
    },
  );

  const small = { browser: { viewport: { width: 320, height: 640 } } };
  pageTest("the welcome and very long text fit a small phone", small, async (page, site) => {
    await page.goto(site.url);
    await page.locator(".welcome").waitFor();
    await page.evaluate(axe.source);
    await checkView(page);

    const long = "x".repeat(120);
    await site.patch(`${long}/${long}`, { [long]: long.repeat(5), list: [1, { a: long }] });
    await site.publish(`devices/${long}/a/availability`, "offline");
    await site.publish(`devices/${long}/a/state`, `{${long}`);
    await site.publish(`${long}/b/c/d/e`, "1");
    const views = [
      ["", ".attention"],
      ["devices", ".key-reading"],
      [`device?id=${long}/${long}`, ".reading"],
      ["history", ".outages"],
      ["messages", ".unclaimed"],
    ];
    for (const [view, content] of views) {
      await page.goto(`${site.url}#/${view}`);
      await page.locator(content).first().waitFor();
      assert.deepEqual(await page.evaluate(layoutFaults), [], view);
    }
  });
});
