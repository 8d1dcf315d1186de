import assert from "node:assert/strict";

import { pageSuite, pageTest, sees, seesCount } from "./support/browser.js";

const DEVICES = 100_000;
const BATCH = 20_000;
/** What the page promises to leave between two searches of this many devices. */
const REST_MS = 10_000;

/** Each message is soon followed by an `expire` event, unless it waited longer than this TTL. */
const CONFIG = `
[[source]]
name = "field"
topic = "bulk"
device_key = "id"

[[group]]
name = "field"
ttl = "1h"
field_ttl = { pulse = "5s" }
`;

pageSuite("a fleet of 100,000", () => {
  pageTest("the page stays small, and asks for little", { config: CONFIG }, async (page, site) => {
    /** @type {{at: number, query: URLSearchParams}[]} */
    const lists = [];
    page.on("request", (request) => {
      const { pathname, searchParams } = new URL(request.url());
      if (/\/(devices|problems)$/.test(pathname)) {
        lists.push({ at: performance.now(), query: searchParams });
      }
    });
    await page.goto(site.url);
    await sees(page, ".link", /^Live$/);
    for (let first = 0; first < DEVICES; first += BATCH) {
      const numbers = Array.from({ length: BATCH }, (_, offset) => first + offset);
      const states = numbers.map((number) => ({ id: `probe-${number}`, number, pulse: 1 }));
      await site.publishMany("bulk", states);
      if (first === 0) {
        // The flood of events is of no use to it.
        await sees(page, ".link", /^Polling$/);
      }
    }
    await sees(page, "h1", "All 100,000 devices are reporting");
    await sees(page, ".legend", "100,000 with a stale reading");

    // Every change of the counts asks for the attention list again.
    const began = performance.now();
    for (const extra of [1, 2, 3]) {
      await site.patch(`yard/gate-${extra}`, { open: true });
      await sees(page, "h1", `All 100,00${extra} devices`);
    }
    const searches = lists.filter(({ at }) => at > began).length;
    assert.ok(searches <= 2 + (performance.now() - began) / REST_MS, `${searches} searches`);

    await page.getByRole("link", { name: "Devices", exact: true }).click();
    await sees(page, ".pager", "1–50 of 100,003 devices");
    await seesCount(page, ".devices li", 50);
    await page.getByRole("searchbox").fill("probe-99999");
    await seesCount(page, ".devices li", 1);
    await page.locator(".device-link").click();
    await sees(page, ".reading .value", /^99999$/);
    assert.ok(lists.every(({ query }) => Number(query.get("limit")) <= 100));
  });
});
