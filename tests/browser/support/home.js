// A small home with some of everything that the page can show.

import { waitFor } from "./processes.js";

export const HOUR_MS = 3600_000;
export const FREEZER = "zigbee2mqtt/Chest freezer";

export const HOME_CONFIG = `
[[group]]
name = "zigbee2mqtt"
keep_stale = "30d"
field_ttl = { temperature = "3h" }

[[group]]
name = "pumps"
ttl = "200ms"

[[group]]
name = "yard"
expect = ["yard/rain gauge"]

[alerts]
hold = "0s"

[[rule]]
name = "freezer warm"
field = "temperature"
above = -15
`;

const INVENTORY = [
  {
    ieee_address: "0x00124b0000000001",
    friendly_name: "Chest freezer",
    type: "EndDevice",
    power_source: "Battery",
    definition: {
      vendor: "SONOFF",
      model: "SNZB-02D",
      exposes: [
        { type: "numeric", name: "temperature", property: "temperature", unit: "°C", access: 1 },
        { type: "numeric", name: "battery", property: "battery", unit: "%", access: 1 },
      ],
    },
  },
  { ieee_address: "0x00124b0000000002", friendly_name: "Hall lamp", type: "Router" },
];

/**
 * The freezer has three days of readings, with a hole of ten hours in the last one.
 * @param {import("./site.js").Site} site
 */
export async function furnish(site) {
  await site.publish("zigbee2mqtt/bridge/devices", JSON.stringify(INVENTORY));
  await site.publish("zigbee2mqtt/bridge/info", {
    config: { advanced: { last_seen: "ISO_8601" } },
  });
  const quarters = Array.from({ length: 289 }, (_, index) => 288 - index);
  const readings = quarters
    .filter((back) => back < 20 || back > 60)
    .map((back) => ({
      temperature: back === 0 ? -9.5 : Math.round(-190 + 15 * Math.sin(back / 5)) / 10,
      battery: 80,
      last_seen: new Date(Date.now() - (back * HOUR_MS) / 4).toISOString(),
    }));
  await site.publishMany(FREEZER, readings);
  await site.register(FREEZER, { name: "Chest freezer", area: "Cellar" });
  await site.publish("zigbee2mqtt/Hall lamp", { state: "ON", brightness: 200 });
  await site.request("PATCH", `api/v1/desired/${encodeURIComponent(FREEZER)}`, { calibration: 1 });
  await site.patch("pumps/well", { running: true, pressure_bar: 3.2 });
  await site.register("pumps/well", { name: "Well pump", area: "Top field" });
  await site.publish("devices/yard/gate/availability", "offline");
  await site.publish("devices/barn/door/state", '{"open": tru');
  await site.publish("zigbee2mqtt/bridge/logging", "{}");
  await site.publish("farm/silo/north/level/data", "17");
  await waitFor(async () => (await site.stats()).alerts.firing === 3, "three alerts");
}

/** Each view's address, and something that shows once it has loaded. */
export const VIEWS = [
  ["", ".attention"],
  ["devices", ".key-reading"],
  [`device?id=${FREEZER}&range=7`, ".chart"],
  ["device?id=pumps/well", ".outages"],
  ["history", ".unreliable"],
  ["alerts", ".alerts"],
  ["messages", ".unclaimed"],
];
