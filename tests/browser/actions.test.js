import assert from "node:assert/strict";

import { deviceUrl, pageSuite, pageTest, press, sees, seesCount } from "./support/browser.js";

const WRITER = "for-writing-0123";
const READER = "for-reading-0123";

/**
 * @param {string} password What the browser gives when it is asked.
 * @returns {import("./support/browser.js").Setup}
 */
function loggedInWith(password) {
  return {
    config: `[http]\ntoken = "${WRITER}"\nread_token = "${READER}"`,
    token: WRITER,
    browser: { httpCredentials: { username: "anyone", password } },
  };
}

pageSuite("acting in place", () => {
  pageTest("with the password, every action works", loggedInWith(WRITER), async (page, site) => {
    const entry = async () =>
      (await site.request("GET", "api/v1/registry")).json.devices["yard/gate"];
    await site.patch("yard/gate", { open: true });
    await site.publish("devices/yard/gate/availability", "offline");
    await page.goto(deviceUrl(site.url, "yard/gate"));
    await press(page, "Mute");
    await press(page, "1 hour");
    await sees(page, ".masthead .badge", "offline, muted");
    assert.equal((await site.device("yard/gate")).problem, false);
    await press(page, "Unmute");
    await sees(page, ".masthead .badge", /^offline$/);

    await press(page, "Edit");
    await page.getByLabel("Name").fill("Front gate");
    await page.getByLabel("Area").fill("Drive");
    await page.getByLabel("Timeout").fill("soon");
    await press(page, "Save");
    await sees(page, ".outcome", /That failed: ttl is "soon"/);
    // What was typed has outlasted the drawing of that.
    await page.getByLabel("Timeout").fill("2h");
    await press(page, "Save");
    await sees(page, "h1", "Front gate");
    await sees(page, ".facts", "overdue after 2 h");
    await press(page, "Watch");
    await sees(page, ".outcome", "Watched");
    assert.deepEqual(await entry(), { name: "Front gate", area: "Drive", ttl: "2h", watch: true });

    await press(page, "Retire");
    await press(page, "Retire this device");
    await sees(page, ".masthead", "This device is retired");
    await press(page, "Undo retiring");
    await sees(page, ".masthead .explanation", "Expected, but not there");
  });

  pageTest(
    "a reader is told why not, and can enter the token",
    loggedInWith(READER),
    async (page, site) => {
      await site.patch("yard/gate", { open: true });
      await page.goto(deviceUrl(site.url, "yard/gate"));
      await sees(page, ".reader", "Changes need the gateway's http.token");
      assert.equal(await page.getByText("Mute").count(), 0);
      await press(page, "Enter the token");
      for (const [token, answer] of [
        ["wrong", "the token is wrong"],
        [READER, "not the token for changes"],
        [WRITER, "You can make changes"],
      ]) {
        await page.getByLabel("Token").fill(token);
        await press(page, "Sign in");
        await sees(page, ".outcome", answer);
      }
      await press(page, "Mute");
      await press(page, "Until unmuted");
      await sees(page, ".facts", "until you unmute it");
    },
  );

  pageTest("a wrong password shows nothing", loggedInWith("a-guess"), async (page, site) => {
    assert.equal((await page.goto(site.url))?.status(), 401);
    await seesCount(page, "main", 0);
  });

  const open = { config: '[http]\nanonymous = "read"' };
  pageTest("with no token to enter, a reader is told what to set", open, async (page, site) => {
    await site.publish("devices/yard/gate/state", { open: true });
    await page.goto(deviceUrl(site.url, "yard/gate"));
    await sees(page, ".reader", "set token under [http]");
    await seesCount(page, ".actions .button", 0);
  });

  pageTest("saving sends only what was edited, and is told of once", {}, async (page, site) => {
    await site.patch("yard/gate", { open: true });
    await page.goto(deviceUrl(site.url, "yard/gate"));
    await press(page, "Edit");
    await page.getByLabel("Name").fill("Front gate");
    const sent = page.waitForRequest((request) => request.method() === "PATCH");
    await press(page, "Save");
    assert.deepEqual((await sent).postDataJSON(), { name: "Front gate" });
    await sees(page, ".outcome", "Saved.");

    await page.getByRole("link", { name: "Devices", exact: true }).click();
    await page.locator(".device-link").click();
    await sees(page, "h1", "Front gate");
    assert.equal(await page.locator(".outcome").textContent(), "");
  });
});
