import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import http from "node:http";

import { deviceUrl, pageSuite, pageTest, sees, seesCount } from "./support/browser.js";
import { FREEZER, HOME_CONFIG, furnish } from "./support/home.js";
import { freePort, waitFor } from "./support/processes.js";

const BRIEF = `
[[source]]
name = "old"
topic = "bulk"
device_key = "id"

[[group]]
name = "old"
ttl = "100ms"
`;

pageSuite("problems and alerts", () => {
  pageTest(
    "the newest problem is first, among any number",
    { config: BRIEF },
    async (page, site) => {
      await site.publishMany(
        "bulk",
        Array.from({ length: 150 }, (_, id) => ({ id: `n${id}`, level: 1 })),
      );
      await site.patch("zoo/gate", { open: true });
      await page.goto(site.url);
      await sees(page, "h1", "150 of 151 devices need attention");
      await site.publish("devices/zoo/gate/availability", "offline");
      await sees(page, ".attention li:first-child", /^zoo\/gateWas announced as offline/);
      await page.getByRole("link", { name: "Show more: 143 older" }).click();
      await seesCount(page, ".attention li", 100);
      assert.equal(await page.title(), "(151) Overview · edgestate");
    },
  );

  pageTest("retained messages alone raise no alarm", {}, async (page, site) => {
    await site.gateway.stop();
    for (const name of ["a", "b"]) {
      const message = ["-r", "-q", "1", "-t", `devices/lab/${name}/state`, "-m", '{"level":1}'];
      execFileSync("mosquitto_pub", [
        "-h",
        "127.0.0.1",
        "-p",
        String(site.broker.port),
        ...message,
      ]);
    }
    await site.gateway.start();
    await page.goto(site.url);
    await sees(page, ".summary", /No device needs attention2 not heard yet.*normal after a start/);
    assert.equal(await page.locator(".attention, .emblem.bad, .emblem.good").count(), 0);
    await page.getByRole("link", { name: "2 not heard yet" }).click();
    await seesCount(page, ".devices .badge.plain", 2);
  });

  pageTest(
    "a home's troubles have names, causes and advice",
    { config: HOME_CONFIG },
    async (page, site) => {
      await furnish(site);
      await page.goto(site.url);
      await sees(page, "h1", "2 of 5 devices need attention");
      await sees(page, ".attention li", /Well pumpTop field.*Stopped reporting.*Check its power/);
      await sees(page, ".alerts li", /freezer warm.*-9\.5 °C/);
      const { sources } = await site.stats();
      await sees(page, ".advice", sources.find((/** @type {any} */ each) => each.advice).advice);
      const groups = await page.locator(".group h3").allTextContents();
      assert.deepEqual(groups, ["pumps", "yard", "zigbee2mqtt"]);
      await sees(page, ".tile", /Memory.*of 64 MiB/);

      await page.getByRole("link", { name: "Devices", exact: true }).click();
      await sees(page, ".devices li", /Chest freezerCellar.*-9\.5\s°C/);
      await page.goto(deviceUrl(site.url, FREEZER));
      await sees(page, ".facts", /usually every 1[45] min.*; overdue after.*SONOFF SNZB-02D/);
      await page.goto(deviceUrl(site.url, "zigbee2mqtt/Hall lamp"));
      await sees(page, ".facts", "still learning");

      await page.getByRole("link", { name: "History", exact: true }).click();
      await sees(page, ".unreliable li", /Well pump.*1 outage.*% up/);
      await sees(page, ".outages li", /yard\/gate.*announced as offline.*so far/);
      await page.locator(".unreliable a", { hasText: "Well pump" }).click();
      await seesCount(page, ".strip .bad", 1);
      await page.getByRole("link", { name: "30 days" }).click();
      await sees(page, ".record", /% up.*1 outage.*30 days ago/);

      await page.getByRole("link", { name: "Alerts", exact: true }).click();
      await seesCount(page, ".alerts li", 3);
      await sees(page, ".empty", "Nobody is notified");
    },
  );

  pageTest("it shows whether notifications get through", {}, async (page, site) => {
    let status = 503;
    const port = await freePort();
    const target = http.createServer((_, reply) => reply.writeHead(status).end());
    await once(target.listen(port, "127.0.0.1").unref(), "listening");
    await site.gateway.stop();
    await site.broker.stop();
    await site.start(
      `alerts = { hold = "0s", gather = "0s" }\nnotify = [{ url = "http://127.0.0.1:${port}/" }]`,
    );
    await page.goto(`${site.url}#/alerts`);
    await sees(page, ".targets", "nothing sent yet");
    await site.publish("devices/yard/gate/availability", "offline");
    await sees(page, ".targets", /503.*failing/);
    await sees(page, ".banner", "Notifications are not getting through");
    status = 200;
    await sees(page, ".targets .badge", "delivered");
    await seesCount(page, ".banner", 0);
    target.close();
  });

  const expected = { config: '[[group]]\nname = "lab"\nexpect = ["lab/tank"]' };
  pageTest("a deleted device is not said to have never reported", expected, async (page, site) => {
    await site.patch("lab/tank", { level: 5 });
    await site.request("DELETE", "api/v1/devices/lab/tank");
    await waitFor(async () => (await site.device("lab/tank")).status === "missing", "the deletion");
    await page.goto(deviceUrl(site.url, "lab/tank"));
    await sees(page, ".facts", /missing for \d+ s.*Last heard(not in the last \d+ s|\d+ s ago)/);
    await sees(page, ".masthead .badge", /^expected$/);
  });

  const limit = {
    config: `
source = [{ name = "lab", topic = "bulk", device_key = "id" }]
rule = [{ name = "too hot", field = "heat", above = 50 }]`,
  };
  pageTest("alerts are never an all-clear, however many fire", limit, async (page, site) => {
    await site.publishMany("bulk", [
      { id: "oven", heat: 60 },
      { id: "kiln", heat: 70 },
    ]);
    await page.goto(deviceUrl(site.url, "lab/oven"));
    await sees(page, ".alerts li", /too hot.*heat 60/);
    await seesCount(page, ".alerts li", 1);

    await site.publishMany(
      "bulk",
      Array.from({ length: 999 }, (_, id) => ({ id: `n${id}`, heat: 60 })),
    );
    await page.goto(site.url);
    await sees(page, "h1", "1,001 alerts to look at");
    await sees(page, ".empty", "too many to look through here");
  });

  const absent = { config: '[[group]]\nname = "lab"\nttl = "100ms"\nexpect = ["lab/tank"]' };
  pageTest("a missing device comes before the welcome", absent, async (page, site) => {
    await page.goto(site.url);
    await sees(page, ".attention li", "lab/tank");
    await seesCount(page, "section:has(.attention) ~ .welcome", 1);
  });
});
