import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { promisify } from "node:util";

import { pageSuite, pageTest, sees, seesCount } from "./support/browser.js";
import { findProgram, freePort } from "./support/processes.js";
import { PROGRAM, ROOT } from "./support/site.js";

/** @typedef {import("./support/site.js").Site} Site */
/** @typedef {import("playwright-core").Page} Page */

const MARKUP = '<img src=x onerror="document.title=1">';
const ODD_IDS = [
  `${MARKUP}/<b>'&amp;`,
  "a/100% +?x=1&id=b#c",
  "a/b//c",
  "a/../b",
  "__proto__/日本語",
];

/**
 * Starts nginx with the `location` block that the manual gives.
 * @param {Site} site
 * @returns {Promise<string>} The page's address behind it.
 */
async function startNginx(site) {
  const manual = await readFile(`${ROOT}/docs/status-page.md`, "utf8");
  const block = /```nginx\n(.*?)```/s.exec(manual)?.[1] ?? "";
  const port = await freePort();
  const spools = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => {
    return `${name}_temp_path ${site.folder};`;
  });
  const config = `daemon off; master_process off; pid ${site.folder}/nginx.pid; events {}
    http {
      access_log off; ${spools.join(" ")}
      server { listen 127.0.0.1:${port}; ${block.replaceAll(":8470", `:${site.port}`)} }
    }`;
  const file = `${site.folder}/nginx.conf`;
  await writeFile(file, config);
  await site.add([findProgram("nginx"), "-e", "stderr", "-c", file], port).start();
  return `http://127.0.0.1:${port}/edgestate`;
}

/**
 * Makes a device of each odd id, and opens each from the list.
 * @param {Page} page
 * @param {Site} site
 */
async function visitOddIds(page, site) {
  for (const [index, id] of ODD_IDS.entries()) {
    await site.patch(id, { index });
  }
  for (const [index, id] of ODD_IDS.entries()) {
    await page.getByRole("link", { name: "Devices", exact: true }).click();
    await page.locator(".device-link", { hasText: id }).click();
    await sees(page, ".reading .value", String(index));
    assert.equal(await page.locator("h1").textContent(), id);
  }
}

pageSuite("hostile text and proxies", () => {
  pageTest("ids, names, values and topics stay text", {}, async (page, site) => {
    const reply = await page.goto(site.url);
    const policy = reply?.headers()["content-security-policy"] ?? "";
    assert.match(policy, /default-src 'none'/);
    assert.doesNotMatch(policy, /unsafe|\*/);
    await visitOddIds(page, site);

    const fields = `{${JSON.stringify(MARKUP)}: "<script>1</script>", "__proto__": "a\\u202eb"}`;
    await site.publish("devices/lab/evil/state", fields);
    await site.publish(`devices/lab/${MARKUP}/state`, MARKUP);
    await site.publish(`${MARKUP}/a/b/c/d/e`, "1");
    await site.register("lab/evil", { name: MARKUP, area: MARKUP });
    const expected = [
      ["", ".group h3", MARKUP],
      ["device?id=lab/evil", ".reading", `${MARKUP}<script>1</script>`],
      ["device?id=lab/evil", ".reading", "__proto__a\\u202eb"],
      ["device?id=lab/evil", "h1", MARKUP],
      ["devices?q=evil", ".device-link small", MARKUP],
      ["messages", ".rejects pre", MARKUP],
      ["messages", ".unclaimed code", MARKUP],
      [`devices?group=${encodeURIComponent(MARKUP)}`, ".device-link", MARKUP],
    ];
    for (const [view, selector, text] of expected) {
      await page.goto(`${site.url}#/${view}`);
      await sees(page, selector, text);
      assert.equal(await page.locator("main img, main script").count(), 0);
    }
  });

  pageTest("a mistyped address says what is wrong with it", {}, async (page, site) => {
    await page.goto(`${site.url}#/devices?status=asleep`);
    await sees(page, ".banner", /status must be.*asleep/);
    await page.getByRole("link", { name: "All", exact: true }).click();
    await seesCount(page, ".banner", 0);
  });

  const guarded = {
    config: '[http]\ntoken = "for-writing-0123"\nread_token = "for-reading-0123"',
    token: "for-writing-0123",
    browser: { httpCredentials: { username: "anyone", password: "for-reading-0123" } },
  };
  pageTest("it works behind nginx under a sub-path", guarded, async (page, site) => {
    const url = await startNginx(site);
    /** @type {string[]} */
    const requested = [];
    page.on("request", (request) => requested.push(request.url()));
    await page.goto(url);
    await sees(page, ".link", /^Live$/);
    await visitOddIds(page, site);
    assert.deepEqual(
      requested.filter((address) => !address.startsWith(url)),
      [],
    );

    const api = `${url}/api/v1/devices/a/b`;
    const writer = { Authorization: `Bearer ${site.token}` };
    assert.equal((await fetch(api)).status, 401);
    assert.equal((await fetch(api, { method: "DELETE", headers: writer })).status, 403);
    const get = ["get", "--url", url, "--token", site.token, "a/b//c", "index"];
    assert.equal((await promisify(execFile)(PROGRAM, get)).stdout, "2\n");

    await site.gateway.stop();
    await sees(page, ".banner", /No contact with the gateway.*HTTP 502/);
    await site.gateway.start();
    await sees(page, ".link", /^Live$/);
  });

  const named = { config: '[http]\nallowed_hosts = ["pi.example.org"]' };
  pageTest("without a token, nginx lets only allowed names read", named, async (page, site) => {
    const url = await startNginx(site);
    await site.patch("barn/door", { open: false });
    const device = `${url}/api/v1/devices/barn/door`;
    const headers = { Host: "pi.example.org" };
    assert.equal((await page.request.get(device, { headers })).status(), 200);
    assert.equal((await page.request.delete(device, { headers })).status(), 403);
    const other = { Host: "other.example.org" };
    assert.equal((await page.request.get(device, { headers: other })).status(), 403);
  });
});
