import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFile } from "node:fs/promises";
import os from "node:os";

import { pageSuite, pageTest, sees, seesCount } from "./support/browser.js";
import { findLibrary, findProgram, freePort } from "./support/processes.js";

/** @typedef {import("./support/site.js").Site} Site */

/**
 * @param {Site} site
 * @param {string} config
 */
async function restart(site, config) {
  await site.gateway.stop();
  await site.broker.stop();
  await site.start(config);
}

/**
 * @param {Site} site
 * @param {string} bytes
 */
function limitFileSize(site, bytes) {
  execFileSync("prlimit", [`--pid=${site.gateway.process?.pid}`, `--fsize=${bytes}:`]);
}

/**
 * Mosquitto's plain access file grants every subscription; only this plugin refuses one.
 * @param {Site} site
 * @param {string} topic
 * @returns {Promise<string[]>} The command of a broker that grants nothing else.
 */
async function brokerThatGrants(site, topic) {
  const plugin = findLibrary("mosquitto_dynamic_security.so");
  const rules = {
    defaultACLAccess: { publishClientSend: true, publishClientReceive: true },
    roles: [{ rolename: "reader", acls: [{ acltype: "subscribePattern", topic, allow: true }] }],
    groups: [{ groupname: "all", roles: [{ rolename: "reader" }] }],
    anonymousGroup: "all",
  };
  const settings = [
    `user ${os.userInfo().username}`,
    "allow_anonymous true",
    `listener ${site.broker.port} 127.0.0.1`,
    `plugin ${plugin}`,
    `plugin_opt_config_file ${site.folder}/rules.json`,
  ];
  await writeFile(`${site.folder}/rules.json`, JSON.stringify(rules));
  await writeFile(`${site.folder}/mosquitto.conf`, settings.join("\n"));
  return [findProgram("mosquitto"), "-c", `${site.folder}/mosquitto.conf`];
}

pageSuite("the gateway's own troubles", () => {
  const quick = '[snapshot]\ninterval = "100ms"';
  pageTest(
    "failing snapshots are a banner while they last",
    { config: quick },
    async (page, site) => {
      limitFileSize(site, "1");
      await site.patch("lab/tank", { level: 5 });
      await page.goto(site.url);
      await sees(page, ".banner", /Snapshots are failing.*edgestate\.db/);
      await sees(page, ".tile", /Snapshot.*Failing/);
      assert.equal(await page.locator(".banner").count(), 1);

      limitFileSize(site, "unlimited");
      await sees(page, ".tile", /Snapshot.*Saved/);
      await seesCount(page, ".banner", 0);
    },
  );

  pageTest("a refused subscription is named, with what to do", {}, async (page, site) => {
    site.broker.command = await brokerThatGrants(site, "devices/#");
    const source = '[[source]]\nname = "closed"\ntopic = "closed/{device}"';
    await restart(site, `mqtt.presets = ["native"]\n${source}`);
    await page.goto(site.url);
    await sees(page, ".banner", /Some messages do not get through.*closed\/\+.*mqtt\.presets/);
    assert.equal(await page.locator(".banner").count(), 1);

    await site.broker.stop();
    await sees(page, ".banner", "The gateway has no broker");
    assert.equal(await page.locator(".banner").count(), 1);
  });

  pageTest("a mirror that is away is a banner while it lasts", {}, async (page, site) => {
    const port = await freePort();
    const address = ["--bind", "127.0.0.1", "--port", String(port)];
    const server = site.add([findProgram("redis-server"), ...address, "--dir", site.folder], port);
    await server.start();
    await restart(site, `[mirror]\nurl = "redis://127.0.0.1:${port}"\nsite = "lab"`);
    await site.patch("lab/tank", { level: 5 });
    await page.goto(site.url);

    await server.stop();
    await sees(page, ".banner", new RegExp(`The mirror is not being updated.*${port}`));
    assert.equal(await page.locator(".banner").count(), 1);

    await server.start();
    await seesCount(page, ".banner", 0);
  });
});
