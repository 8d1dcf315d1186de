import assert from "node:assert/strict";

import { deviceUrl, linesOf, pageSuite, pageTest, sees } from "./support/browser.js";
import { FREEZER, HOME_CONFIG, furnish } from "./support/home.js";
import { waitFor } from "./support/processes.js";

pageSuite("charts", () => {
  pageTest(
    "a caption has the values sent, or says why there is no chart",
    {},
    async (page, site) => {
      await site.publishMany("devices/lab/meter/state", [
        '{"count": 1234567, "serial": 9007199254740991, "mode": "eco", "": 1}',
        '{"count": 1234568.25}',
      ]);
      await page.goto(deviceUrl(site.url, "lab/meter"));
      await sees(page, "[data-key=count] figcaption", "1234567 to 1234568.25");
      await sees(page, "[data-key=serial] figcaption", "steady at 9007199254740991");
      await sees(page, "[data-key=mode]", "No chart: it is not a number");
      await sees(page, ".reading", /^\(no name\)1No chart/);
    },
  );

  const held = { config: '[[group]]\nname = "lab"\nfield_ttl = { level = "while_online" }' };
  pageTest("a while_online reading has a gap for an outage", held, async (page, site) => {
    await site.publish("devices/lab/tank/state", { level: 5 });
    await site.publish("devices/lab/tank/availability", "offline");
    await site.publish("devices/lab/tank/state", { level: 6 });
    await page.goto(deviceUrl(site.url, "lab/tank"));
    await sees(page, "figcaption", "5 to 6");
    assert.equal(await linesOf(page, "level"), 2);
  });

  const brief = { config: '[[group]]\nname = "lab"\nfield_ttl = { level = "3s" }' };
  pageTest("a steady reading with a short TTL is one line", brief, async (page, site) => {
    const began = performance.now();
    await waitFor(async () => {
      await site.patch("lab/tank", { level: 5 });
      return performance.now() - began > 4000;
    }, "more than the TTL to pass");
    await site.patch("lab/tank", { level: 6 });
    await page.goto(deviceUrl(site.url, "lab/tank"));
    await sees(page, "figcaption", "5 to 6");
    assert.equal(await linesOf(page, "level"), 1);
  });

  pageTest(
    "a day, a week and a month have their range and gaps",
    { config: HOME_CONFIG },
    async (page, site) => {
      await furnish(site);
      await page.goto(deviceUrl(site.url, FREEZER));
      for (const [name, span] of [
        ["Day", "1 d"],
        ["Week", "7 d"],
        ["Month", "30 d"],
      ]) {
        await page.getByRole("link", { name, exact: true }).click();
        await sees(page, "[data-key=temperature] figcaption", `last ${span}-20.5 to -9.5 °C`);
        assert.equal(await linesOf(page, "temperature"), 2);
      }
    },
  );

  pageTest("very large numbers are drawn, and not passed off as exact", {}, async (page, site) => {
    await site.publishMany("devices/lab/meter/state", [
      '{"serial": 18446744073709551615, "wild": -1e308, "energy": 1234567.891}',
      '{"wild": 1e308}',
    ]);
    await page.goto(deviceUrl(site.url, "lab/meter"));
    await sees(page, "[data-key=serial] figcaption", "steady at 18446744073709551615");
    const line = await page.locator("[data-key=wild] .line").getAttribute("d");
    assert.match(line ?? "", /^[ML\d. ]+$/);
    await page.getByRole("link", { name: "Day", exact: true }).click();
    await sees(page, "[data-key=serial] figcaption", "steady at about 1844");
    await sees(page, "[data-key=energy] figcaption", "last 1 dsteady at 1234567.891");
  });
});
