// Takes the README's picture of the page, with the demo's fleet on show.

import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";

import { launchChromium, sees } from "./support/browser.js";
import { PROGRAM, ROOT, Site } from "./support/site.js";

/** Long enough for devices to fail and for the charts to fill. */
const SETTLE_MS = 55_000;

const NAMES = [
  ["freezers/freezer-03", "Chest freezer", "Farm shop"],
  ["freezers/freezer-04", "Meat freezer", "Farm shop"],
  ["freezers/freezer-09", "Spare freezer", "Barn"],
  ["greenhouse/bench-02", "Tomato bench", "Greenhouse"],
  ["irrigation/pump-04", "Well pump", "Top field"],
  ["energy/meter-05", "Dairy meter", "Dairy"],
  ["house/room-06", "Office", "House"],
];

const site = await Site.create();
const browser = await launchChromium();
try {
  await site.start(await readFile(`${ROOT}/config/demo.toml`, "utf8"));
  await site.add([PROGRAM, "simulate", "--broker", site.brokerUrl]).start();
  for (const [id, name, area] of NAMES) {
    await site.register(id, { name, area });
  }
  const page = await browser.newPage({
    viewport: { width: 1200, height: 800 },
    deviceScaleFactor: 1.5,
  });
  await page.goto(site.url);
  await page.waitForTimeout(SETTLE_MS);
  await sees(page, ".link", /^Live$/);
  const input = await page.screenshot({ fullPage: true });
  const output = `${ROOT}/docs/images/status-page.png`;
  execFileSync("pngquant", ["--force", "--nofs", "--output", output, "-"], { input });
} finally {
  await browser.close();
  await site.close();
}
