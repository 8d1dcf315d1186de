import assert from "node:assert/strict";
import { rename, writeFile } from "node:fs/promises";

import { deviceUrl, pageSuite, pageTest, sees, seesCount } from "./support/browser.js";
import { faketimeLibraries, waitFor } from "./support/processes.js";

const DAY_MS = 86_400_000;

/**
 * Eviction's clock ticks once a second.
 * @param {import("./support/site.js").Site} site
 */
async function nextTick(site) {
  const start = (await site.stats()).uptime_s;
  await waitFor(async () => (await site.stats()).uptime_s > start + 1.1, "the next tick");
}

pageSuite("what the page claims", () => {
  pageTest("a killed gateway is reported, and found again", {}, async (page, site) => {
    await site.patch("freezers/chest", { temperature: -18 });
    await site.request("POST", "api/v1/snapshot");
    await page.goto(deviceUrl(site.url, "freezers/chest"));
    await sees(page, ".outlook", "expires in");

    await site.gateway.stop("SIGKILL");
    await sees(page, ".banner", /No contact with the gateway.*out of date/);
    assert.equal(await page.locator(".banner").count(), 1);
    assert.equal(await page.locator(".masthead .badge").innerText(), "was online");
    assert.equal(await page.locator(".outlook").innerText(), "not confirmed");
    assert.match(await page.title(), /^\(not live\)/);
    await page.getByRole("link", { name: "Overview", exact: true }).click();
    await sees(page, "h1", "The present state is unknown");
    await page.goBack();

    await site.gateway.start();
    await sees(page, ".reading", /-18.*expires in.*Restored from the snapshot/);
    await sees(page, ".link", /^Live$/);
    await seesCount(page, ".banner", 0);
  });

  pageTest("a gateway that hangs is not shown as live", {}, async (page, site) => {
    await site.patch("freezers/chest", { temperature: -18 });
    await page.goto(site.url);
    await sees(page, "h1", "The one device is reporting");
    site.gateway.process?.kill("SIGSTOP");
    await sees(page, "main.outdated h1", "The present state is unknown");
    site.gateway.process?.kill("SIGCONT");
    await sees(page, "h1", "The one device is reporting");
  });

  pageTest("with no events getting through, it says so and polls", {}, async (page, site) => {
    await page.route("**/api/v1/events*", (route) => route.abort());
    await site.patch("lab/tank", { level: 5 });
    await page.goto(deviceUrl(site.url, "lab/tank"));
    await sees(page, ".link", /^Polling$/);
    await site.patch("lab/tank", { level: 6 });
    await sees(page, ".reading .value", /^6$/);
  });

  pageTest(
    "an event brings a change to the screen with no timer's help",
    {},
    async (page, site) => {
      await site.patch("lab/tank", { level: 5 });
      // Holds back the timers of the regular loads, and leaves the short rest after a hint.
      await page.addInitScript(() => {
        const setTimer = window.setTimeout;
        /** @type {(task: TimerHandler, delay: number) => number} */
        const shortOnly = (task, delay) => (delay > 1000 ? 0 : setTimer(task, delay));
        Object.assign(window, { setTimeout: shortOnly });
      });
      await page.goto(deviceUrl(site.url, "lab/tank"));
      for (const level of [6, 7, 8, 9]) {
        await site.patch("lab/tank", { level });
        await sees(page, ".reading .value", String(level));
      }
    },
  );

  const tiny = '[store]\nmax_memory = "1MiB"\nsamples = 64';
  pageTest("looking does not save a device from eviction", { config: tiny }, async (page, site) => {
    const bulky = { level: 1, text: "x".repeat(20_000) };
    await site.patch("lab/looked-at", bulky);
    await site.patch("lab/fetched", bulky);
    await nextTick(site);
    for (let number = 0; number < 15; number++) {
      await site.patch(`lab/younger-${number}`, bulky);
    }
    await nextTick(site);

    await site.request("GET", "api/v1/devices/lab/fetched");
    await page.goto(site.url);
    await page.locator(".group").click();
    await page.locator(".device-link", { hasText: "lab/looked-at" }).click();
    await sees(page, ".reading", "level");

    for (let number = 0; (await site.stats()).store.evicted < 3; number++) {
      await site.patch(`lab/newest-${number}`, bulky);
    }
    await sees(page, ".masthead", "No such device");
    assert.ok((await site.request("GET", "api/v1/devices/lab/fetched")).ok);
  });

  pageTest("a broker outage is one banner", {}, async (page, site) => {
    for (const name of ["a", "b", "c"]) {
      await site.publish(`zigbee2mqtt/${name}`, { state: "ON" });
      await site.publish(`zigbee2mqtt/${name}/availability`, "online");
    }
    await page.goto(site.url);
    await sees(page, "h1", "All 3 devices are reporting");
    await site.broker.stop();
    await sees(page, ".banner", "The gateway has no broker");
    await sees(page, "h1", "Not known: no device can be heard");
    assert.equal(await page.locator(".banner").count(), 1);
    assert.equal(await page.locator(".attention li").count(), 0);
  });

  pageTest("a bridge outage is one banner", {}, async (page, site) => {
    await site.publish("zigbee2mqtt/bridge/state", "online");
    for (const name of ["a", "b", "c"]) {
      await site.publish(`zigbee2mqtt/${name}`, { state: "ON" });
    }
    await site.publish("devices/yard/gate/availability", "offline");
    await page.goto(site.url);
    await site.publish("zigbee2mqtt/bridge/state", "offline");
    await sees(page, ".banner", /The bridge zigbee2mqtt\/bridge is offline.*3 devices cannot/);
    assert.equal(await page.locator(".banner").count(), 1);
    assert.deepEqual(await page.locator(".attention .device-link").allTextContents(), [
      "yard/gate",
    ]);
    await page.goto(deviceUrl(site.url, "zigbee2mqtt/a"));
    await sees(
      page,
      ".explanation",
      /^Went offline with its bridge, zigbee2mqtt\/bridge. Check the bridge first.$/,
    );
  });

  pageTest("opened with no broker, it calls nothing well", {}, async (page, site) => {
    await site.publish("devices/lab/tank/state", { level: 5 });
    await site.broker.stop();
    await waitFor(async () => !(await site.stats()).mqtt.connected, "the loss");
    assert.equal((await site.device("lab/tank")).status, "online");
    const views = [
      ["", ".group", "not known"],
      ["devices", ".badge", "was online"],
      ["device?id=lab/tank", ".badge", "was online"],
      ["device?id=lab/tank", ".facts", "was online"],
    ];
    for (const [view, selector, text] of views) {
      await page.goto(`${site.url}#/${view}`);
      await sees(page, selector, text);
      assert.equal(await page.locator(".badge.online, .emblem.good, .health.good").count(), 0);
    }
  });

  pageTest("a step of either clock changes no age", {}, async (page, site) => {
    const file = `${site.folder}/faketime`;
    await writeFile(file, "+0d");
    await site.gateway.stop();
    site.gateway.env = {
      LD_PRELOAD: faketimeLibraries(site.folder),
      FAKETIME_TIMESTAMP_FILE: file,
      FAKETIME_NO_CACHE: "1",
      FAKETIME_DONT_FAKE_MONOTONIC: "1",
    };
    await site.gateway.start();
    await waitFor(async () => (await site.stats()).mqtt.connected, "the broker");
    await site.patch("lab/tank", { level: 0 });
    await page.goto(deviceUrl(site.url, "lab/tank"));
    for (const days of [400, -400]) {
      await writeFile(`${file}.new`, `${days > 0 ? "+" : ""}${days}d`);
      await rename(`${file}.new`, file);
      const lead = async () => (Date.parse((await site.stats()).now) - Date.now()) / DAY_MS;
      await waitFor(async () => Math.round(await lead()) === days, "the step");
      await page.clock.setSystemTime(Date.now() - days * DAY_MS);
      await site.patch("lab/tank", { step: days });
      await sees(page, "[data-key=step] figcaption", new RegExp(`^last \\d+ (s|min).*${days}`));
      await sees(page, "[data-key=level]", /\d+ s agoexpires in [34] min/);
      await sees(page, ".masthead .badge", /^online$/);
    }
  });

  pageTest("ages do not depend on the browser's date", {}, async (page, site) => {
    await site.publish("devices/lab/tank/state", { level: 5, ts: Date.now() - 3 * 3600_000 - 500 });
    await site.publish("devices/lab/tank/state", "{");
    for (const time of ["2001-01-01", "2090-01-01"]) {
      await page.clock.setSystemTime(time);
      await page.goto("about:blank");
      await page.goto(deviceUrl(site.url, "lab/tank"));
      await sees(page, ".reading .age", /^3 h ago$/);
      await page.getByRole("link", { name: "Messages", exact: true }).click();
      await sees(page, ".rejects .when", /^\d+ s ago$/);
    }
  });

  pageTest("with no word from the gateway, a reading still expires", {}, async (page, site) => {
    await site.patch("lab/tank", { level: 5 });
    await page.goto(deviceUrl(site.url, "lab/tank"));
    await sees(page, ".outlook", "expires in");
    await site.gateway.stop();
    // As when a phone wakes: the date has moved on, and the page's own timer has not.
    await page.evaluate(() => {
      const now = Date.now;
      Date.now = () => now() + 20 * 60_000;
    });
    await sees(page, ".reading.is-stale", /20 min ago.*expired 15 min ago/);
  });

  pageTest("updates are taken only for the device on show", {}, async (page, site) => {
    /** @type {URLSearchParams[]} */
    const streams = [];
    page.on("request", (request) => {
      if (request.resourceType() === "eventsource") {
        streams.push(new URL(request.url()).searchParams);
      }
    });
    await site.patch("lab/tank", { level: 5 });
    const views = ["", "devices", "history", "messages", "device?id=lab/tank", "device"];
    for (const [index, view] of views.entries()) {
      await page.goto(`${site.url}#/${view}`);
      await waitFor(() => streams.length > index, "a stream");
    }
    const updated = streams.filter((query) => (query.get("types") ?? "update").includes("update"));
    assert.deepEqual([...new Set(updated.map((query) => query.get("device")))], ["lab/tank"]);
  });

  const brief = { config: '[[group]]\nname = "lab"\nttl = "100ms"' };
  pageTest("the broker is not blamed for an earlier death", brief, async (page, site) => {
    await site.patch("lab/tank", { level: 5 });
    await waitFor(async () => (await site.device("lab/tank")).problem, "the silence");
    await site.broker.stop();
    await page.goto(site.url);
    await sees(page, ".attention li", "Was already silent before the broker went away");
  });

  const unsaved = { config: "[history]\nmax_disk = 0" };
  pageTest("with history off, nothing implies a clean record", unsaved, async (page, site) => {
    await site.patch("lab/tank", { level: 5 });
    for (const view of ["history", "device?id=lab/tank"]) {
      await page.goto(`${site.url}#/${view}`);
      await sees(page, "main", /Outages are not recorded/);
    }
  });
});
