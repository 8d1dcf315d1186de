import assert from "node:assert/strict";

import { launchFirefox, pageSuite, pageTest, press, sees } from "./support/browser.js";
import { HOME_CONFIG, VIEWS, furnish } from "./support/home.js";

pageSuite(
  "in Firefox",
  () => {
    pageTest(
      "every view is drawn, and a problem can be muted",
      { config: HOME_CONFIG },
      async (page, site) => {
        await furnish(site);
        await page.goto(site.url);
        await sees(page, ".link", /^Live$/);
        await page.locator(".attention a", { hasText: "Well pump" }).click();
        await press(page, "Mute");
        await press(page, "1 day");
        await sees(page, ".masthead .badge", "silent, muted");
        assert.equal((await site.device("pumps/well")).problem, false);
        for (const [view, content] of VIEWS) {
          await page.evaluate((hash) => (location.hash = hash), `#/${view}`);
          await page.locator(content).first().waitFor();
        }
      },
    );
  },
  launchFirefox,
);
