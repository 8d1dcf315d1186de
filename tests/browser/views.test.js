import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFile, readdir } from "node:fs/promises";
import { it } from "node:test";
import { promisify } from "node:util";

import { deviceUrl, pageSuite, pageTest, sees, seesCount } from "./support/browser.js";
import { waitFor } from "./support/processes.js";
import { ROOT } from "./support/site.js";

const TROUBLED = `
[[group]]
name = "freezers"
expect = ["freezers/cellar"]
field_ttl = { battery = "200ms" }

[[group]]
name = "pumps"
ttl = "200ms"
`;

pageSuite("the views", () => {
  it("come to less than 100 KB", async () => {
    const folder = `${ROOT}/gateway/web/page`;
    const files = (await readdir(folder, { recursive: true })).filter((name) => name.includes("."));
    const bodies = await Promise.all(files.map((name) => readFile(`${folder}/${name}`)));
    const { length } = Buffer.concat(bodies);
    assert.ok(length > 0 && length < 100_000, `${length} bytes`);
  });

  pageTest("the line to try makes the first device appear", {}, async (page, site) => {
    await page.goto(site.url);
    await sees(page, "h1", "No devices yet");
    await sees(page, ".sources code", "devices/");
    await promisify(execFile)("sh", ["-c", await page.locator(".welcome pre").innerText()]);
    await sees(page, "h1", "The one device is reporting");
    await sees(page, ".link", /^Live$/);
    await page.getByRole("link", { name: /greenhouse/ }).click();
    await sees(page, ".devices tr", /greenhouse\/north.*online.*temperature21\.5/);
  });

  pageTest("the overview puts the worst first", { config: TROUBLED }, async (page, site) => {
    await site.patch("attic/fan", { rpm: 900 });
    await site.patch("freezers/kitchen", { temperature: -18, battery: 80 });
    await site.patch("pumps/well", { running: true });
    await site.patch("pumps/pond", { running: true });
    await page.goto(site.url);
    await site.publish("devices/yard/gate/availability", "offline");
    await sees(page, "h1", "4 of 6 devices are not reporting");
    await seesCount(page, ".attention li", 5);
    const rows = await page.locator(".attention li").allTextContents();
    assert.match(rows[0], /^missingfreezers\/cellar/);
    assert.match(rows[1], /^offlineyard\/gate/);
    assert.match(rows[2], /^silentpumps\/well.*last heard/);
    assert.match(rows[3], /^silentpumps\/pond/);
    assert.match(rows[4], /^stalefreezers\/kitchenNo fresh battery/);
    const groups = await page.locator(".group h3").allTextContents();
    assert.deepEqual(groups, ["freezers", "pumps", "yard", "attic"]);
    assert.equal(await page.title(), "(4) Overview · edgestate");
    await sees(page, ".tile", /Memory.*of 64 MiB/);
    await page.locator(".tile .chart .line").first().waitFor({ state: "attached" });
  });

  pageTest("the address holds search, filter and page", {}, async (page, site) => {
    for (let number = 100; number < 160; number++) {
      await site.patch(`house/room ${number}`, { number });
    }
    await site.publish("devices/yard/gate/availability", "offline");
    await page.goto(`${site.url}#/devices`);
    await seesCount(page, ".devices tbody tr", 50);
    await page.getByRole("link", { name: "Next page" }).click();
    await seesCount(page, ".devices tbody tr", 11);

    await page.getByRole("searchbox").fill("ROOM 12");
    await seesCount(page, ".devices tbody tr", 10);
    await page.reload();
    await seesCount(page, ".devices tbody tr", 10);
    assert.equal(await page.getByRole("searchbox").inputValue(), "ROOM 12");

    await page.getByRole("link", { name: "Not reporting" }).click();
    await sees(page, ".empty", "No device matches");
    await page.getByRole("link", { name: "Show all" }).click();
    await page.getByLabel("Group").selectOption("yard");
    await seesCount(page, ".devices tbody tr", 1);
    await page.goBack();
    await seesCount(page, ".devices tbody tr", 50);
  });

  pageTest("the keyboard reaches a device, and keeps its place", {}, async (page, site) => {
    await site.patch("barn/door", { open: false });
    await site.patch("house/hall", { lit: true });
    await page.goto(site.url);
    await sees(page, "h1", "All 2 devices");
    await page.keyboard.press("/");
    await page.keyboard.type("door");
    await waitFor(() => page.url().includes("q=door"), "the search");
    await seesCount(page, ".devices tbody tr", 1);
    const focused = page.locator(".device-link:focus");
    await waitFor(() => page.keyboard.press("Tab").then(() => focused.count()), "the focus");
    await site.patch("attic/door", { open: true });
    await seesCount(page, ".devices tbody tr", 2);
    await page.keyboard.press("Enter");
    await sees(page, "h1", "barn/door");
  });

  const shortLived = '[[group]]\nname = "lab"\nfield_ttl = { level = "1s" }';
  pageTest("a reading goes stale, and leaves a gap", { config: shortLived }, async (page, site) => {
    await site.publish("devices/lab/tank/state", '{"level": 5, "serial": 18446744073709551615}');
    await page.goto(deviceUrl(site.url, "lab/tank"));
    await sees(page, ".reading", /^serial18446744073709551615.*expires in 4 min.*Received live/);
    await sees(page, ".reading.is-stale", /^levelstale5.*expired/);
    await site.publish("devices/lab/tank/state", { level: 7 });
    await sees(page, ".reading .value", /^7$/);
    await sees(page, ".reading figcaption", "5 to 7");
    assert.equal(await page.locator("[data-key=level] .chart .line").count(), 2);

    await site.request("DELETE", "api/v1/devices/lab/tank");
    await sees(page, ".masthead", "No such device");
  });

  pageTest("ages tick between loads", {}, async (page, site) => {
    await site.patch("lab/tank", { level: 5 });
    await page.goto(`${site.url}#/devices`);
    await sees(page, ".devices .when", /ago$/);
    await page.route("**/api/v1/devices*", () => {});
    const seen = new Set();
    const look = async () => seen.add(await page.locator(".devices .when").innerText()).size > 2;
    await waitFor(look, "three different ages");
  });

  pageTest("desired values stand beside the reported ones", {}, async (page, site) => {
    await site.publish("devices/barn/fan/state", { speed: 1 });
    const wish = { speed: 3, "<i>mode</i>": "<b>night</b>" };
    assert.ok((await site.request("PATCH", "api/v1/desired/barn/fan", wish)).ok);
    await page.goto(deviceUrl(site.url, "barn/fan"));
    await sees(page, ".desired tr", /^speed315\d min$/);
    await sees(page, ".desired tr", "<i>mode</i><b>night</b>nothing yet");
    await site.publish("devices/barn/fan/state", wish);
    await seesCount(page, ".desired", 0);
  });

  pageTest("rejected messages and unclaimed topics are listed", {}, async (page, site) => {
    await page.goto(`${site.url}#/messages`);
    await sees(page, ".empty", "No message was rejected");
    await site.publish("devices/barn/door/state", '{"open": tru');
    await site.publish("farm/silo/data", "17");
    const { rejects } = (await site.request("GET", "api/v1/rejects")).json;
    await sees(page, ".rejects .cause", rejects[0].cause);
    await sees(page, ".rejects li", /devices\/barn\/door\/state.*\{"open": tru/);
    await sees(page, ".unclaimed tr", "farm/silo/data");
  });

  /** @type {import("./support/browser.js").Setup} */
  const phone = {
    config: TROUBLED,
    browser: { viewport: { width: 320, height: 640 }, colorScheme: "dark" },
  };
  pageTest("every view fits a small phone, light or dark", phone, async (page, site) => {
    const long = "x".repeat(120);
    await site.patch(`${long}/${long}`, { [long]: long.repeat(5), list: [1, { a: long }] });
    await site.publish(`devices/${long}/a/state`, `{${long}`);
    await site.publish(`${long}/b/c/d/e`, "1");
    const views = [
      [site.url, ".attention"],
      [`${site.url}#/devices`, ".key-reading"],
      [deviceUrl(site.url, `${long}/${long}`), ".reading"],
      [`${site.url}#/messages`, ".unclaimed"],
    ];
    for (const [url, content] of views) {
      await page.goto(url);
      await page.locator(content).first().waitFor();
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= 320), url);
    }
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    assert.match(await background(), /^rgb\(\d\d?, \d\d?, \d\d?\)$/);
    await page.emulateMedia({ colorScheme: "light" });
    assert.match(await background(), /^rgb\(2\d\d, 2\d\d, 2\d\d\)$/);
  });
});
