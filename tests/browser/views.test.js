import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFile, readdir } from "node:fs/promises";
import { it } from "node:test";
import { promisify } from "node:util";

import { deviceUrl, linesOf, pageSuite, pageTest, sees, seesCount } from "./support/browser.js";
import { waitFor } from "./support/processes.js";
import { ROOT } from "./support/site.js";

pageSuite("the views", () => {
  it("come to less than 200 KB", async () => {
    const folder = `${ROOT}/gateway/web/page`;
    const files = (await readdir(folder, { recursive: true })).filter((name) => name.includes("."));
    const bodies = await Promise.all(files.map((name) => readFile(`${folder}/${name}`)));
    const { length } = Buffer.concat(bodies);
    assert.ok(length > 0 && length < 200_000, `${length} bytes`);
  });

  pageTest("the line to try makes the first device appear", {}, async (page, site) => {
    await page.goto(site.url);
    await sees(page, "h1", "No devices yet");
    await sees(page, ".sources code", "devices/");
    await sees(page, ".welcome", "If the broker needs a login, add -u USER -P PASSWORD");
    await promisify(execFile)("sh", ["-c", await page.locator(".welcome pre").innerText()]);
    await sees(page, "h1", "The one device is reporting");
    await sees(page, ".link", /^Live$/);
    await page.getByRole("link", { name: /greenhouse/ }).click();
    await sees(page, ".devices li", /greenhouse\/north.*temperature21\.5.*online/);
  });

  pageTest("the line to try does not aim at a WebSocket port", {}, async (page, site) => {
    await site.gateway.stop();
    const { command } = site.gateway;
    command[command.indexOf("--broker") + 1] = site.brokerUrl.replace("mqtt:", "ws:");
    await site.gateway.start();
    await page.goto(site.url);
    await sees(page, ".welcome", /uses WebSockets.*add -p PORT/);
    await sees(page, ".welcome pre", /^mosquitto_pub -h 127.0.0.1 -t /);
  });

  const bulk = { config: '[[source]]\nname = "house"\ntopic = "bulk"\ndevice_key = "id"' };
  pageTest("pages have a position, a way back, and begin at the top", bulk, async (page, site) => {
    const rooms = Array.from({ length: 160 }, (_, n) => ({ id: `room ${100 + n}`, n }));
    await site.publishMany("bulk", rooms);
    await page.goto(`${site.url}#/devices`);
    const steps = [
      ["Next", 51],
      ["Next", 101],
      ["Previous", 51],
      ["Previous", 1],
    ];
    for (const [name, first] of /** @type {[string, number][]} */ (steps)) {
      await page.getByRole("link", { name }).last().click();
      await sees(page, ".pager", new RegExp(`^${first}–${first + 49} of 160 devices`));
      await sees(page, ".devices li:first-child", `room ${99 + first}`);
      assert.equal(await page.evaluate(() => scrollY), 0);
    }
    await page.getByRole("searchbox").fill("ROOM 12");
    await sees(page, ".pager", "1–10 of 10 devices");
    await page.reload();
    await seesCount(page, ".devices li", 10);
    assert.equal(await page.getByRole("searchbox").inputValue(), "ROOM 12");
  });

  pageTest("the filter on show is the one in force, also after Back", {}, async (page, site) => {
    await site.patch("house/KÜCHE", { lit: true });
    await site.patch("yard/gate", { open: true });
    await site.register("yard/gate", { area: "Drive" });
    await page.goto(`${site.url}#/devices`);
    const box = page.getByRole("searchbox");
    await seesCount(page, ".devices li", 2);

    // The device is opened before the pause in typing is over.
    await box.fill("küche");
    await page.locator(".device-link").first().click();
    await sees(page, "h1", "house/KÜCHE");
    await page.goBack();
    await sees(page, ".pager", "1–1 of 1 device");
    await sees(page, ".devices li", "house/KÜCHE");
    assert.equal(await box.inputValue(), "küche");

    await page.getByRole("link", { name: "Problems" }).click();
    await page.getByRole("link", { name: "Show all" }).click();
    await page.getByLabel("Group").focus();
    await page.getByLabel("Group").selectOption("yard");
    await seesCount(page, ".devices li", 1);
    await page.goBack();
    await seesCount(page, ".devices li", 2);
    assert.equal(await page.getByLabel("Group").inputValue(), "");

    await page.goto(deviceUrl(site.url, "yard/gate"));
    await page.getByRole("link", { name: "Drive" }).click();
    await sees(page, ".pager", "1–1 of 1 device");
  });

  pageTest("long ids that differ at the end are told apart", {}, async (page, site) => {
    const stem = "x".repeat(100);
    for (const end of ["-1", "-2"]) {
      await site.patch(`${stem}${end}/${stem}${end}`, { [stem + end]: 1 });
    }
    await page.goto(`${site.url}#/devices`);
    for (const selector of [".device-link", ".key-reading .name", "option"]) {
      await page.locator(selector, { hasText: /x-2$/ }).waitFor({ state: "attached" });
    }
    await page.locator(".device-link").last().click();
    await sees(page, "h1", /x-2$/);
    assert.match(await page.title(), /x-2 · edgestate$/);
  });

  pageTest("the keyboard reaches a device, and keeps its place", {}, async (page, site) => {
    await site.patch("barn/door", { open: false });
    await site.patch("house/hall", { lit: true });
    await page.goto(site.url);
    await sees(page, "h1", "All 2 devices");
    await page.keyboard.press("/");
    await page.keyboard.type("door");
    await waitFor(() => page.url().includes("q=door"), "the search");
    await seesCount(page, ".devices li", 1);
    const focused = page.locator(".device-link:focus");
    await waitFor(() => page.keyboard.press("Tab").then(() => focused.count()), "the focus");
    await site.patch("attic/door", { open: true });
    await seesCount(page, ".devices li", 2);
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
    assert.equal(await linesOf(page, "level"), 2);

    await site.request("DELETE", "api/v1/devices/lab/tank");
    await sees(page, ".masthead", "No such device");
  });

  pageTest("ages tick between loads", {}, async (page, site) => {
    await site.patch("lab/tank", { level: 5 });
    await page.goto(`${site.url}#/devices`);
    await sees(page, ".devices .when", /ago/);
    await page.route("**/api/v1/devices*", () => {});
    const seen = new Set();
    const look = async () => seen.add(await page.locator(".devices .when").innerText()).size > 2;
    await waitFor(look, "three different ages");
  });

  pageTest("desired values stand beside the reported ones", {}, async (page, site) => {
    await site.publish("devices/barn/fan/state", { speed: 1, level: 21 });
    const wish = { speed: 3, level: "21", "<i>mode</i>": "<b>night</b>" };
    assert.ok((await site.request("PATCH", "api/v1/desired/barn/fan", wish)).ok);
    await page.goto(deviceUrl(site.url, "barn/fan"));
    await sees(page, ".desired tr", /^speed315\d min$/);
    await sees(page, ".desired tr", '<i>mode</i>"<b>night</b>"nothing yet');
    await sees(page, ".desired tr", /^level"21"21/);
    await site.publish("devices/barn/fan/state", wish);
    await seesCount(page, ".desired", 0);
  });

  pageTest(
    "rejected, ignored and unclaimed messages are listed, even in a flood",
    {},
    async (page, site) => {
      await page.goto(`${site.url}#/messages`);
      await sees(page, ".empty", "No message was rejected");
      await site.publish("devices/barn/door/state", '{"open": tru');
      await site.publish("farm/silo/data", "17");
      await site.publish("zigbee2mqtt/bridge/logging", "{}");
      await site.publishMany("devices/barn/noisy/state", Array(300).fill("{"));
      /** @type {Record<string, {topic: string, cause: string}[]>} */
      const { rejects, ignored } = (await site.request("GET", "api/v1/rejects")).json;
      await sees(page, ".rejects li", /barn\/noisy.*300 times/);
      await sees(page, ".rejects .cause", rejects[0].cause);
      await sees(page, ".rejects li", /devices\/barn\/door\/state.*\{"open": tru/);
      await sees(page, ".ignored li", `zigbee2mqtt/bridge/logging${ignored[0].cause}`);
      await sees(page, ".unclaimed li", "farm/silo/data");
    },
  );

  pageTest("a filter that came with a link is on show", {}, async (page, site) => {
    await site.publish("devices/yard/gate/availability", "offline");
    await site.publish("devices/yard/pump/availability", "offline");
    await site.register("yard/pump", { mute: "1h" });
    await page.goto(site.url);
    await page.getByRole("link", { name: "1 muted" }).click();
    await sees(page, ".pager", "1–1 of 1 device");
    await page.getByRole("link", { name: "problem: false ×" }).click();
    await sees(page, ".pager", "1–2 of 2 devices");
    await page.goto(`${site.url}#/history?device=yard/gate`);
    await sees(page, "h1", "History of yard/gate");
  });

  pageTest("texts and numbers that differ look different", {}, async (page, site) => {
    const ids = ["lab/a  b", "lab/a b", "lab/a\u200b b"];
    const fields = { tiny: 0.0012345678901234567, face: `a${"🙂".repeat(20)}a`, " ": " " };
    for (const id of ids) {
      await site.patch(id, fields);
    }
    await page.goto(`${site.url}#/devices`);
    await seesCount(page, ".devices li", 3);
    const shown = await page.locator(".device-link").allInnerTexts();
    assert.deepEqual(shown, ["lab/a  b", "lab/a b", "lab/a\\u200b b"]);
    await sees(page, ".key-reading .value", String(fields.tiny));
    await sees(page, ".key-reading .value", /^a(?:🙂)+…(?:🙂)+a$/);
    await page.locator(".device-link").first().click();
    await sees(page, ".reading", '(no name)" "');
  });
});
