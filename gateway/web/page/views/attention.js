import { h } from "../dom.js";
import { count, duration, plural } from "../format.js";
import { badge, banner, deviceLink, row, rowList, section } from "../parts.js";
import { bridgeName, explanation, lastHeard, lasted, remedy } from "../presence.js";
import { ageOf } from "../pulse.js";
import { href, hrefWith } from "../route.js";

/** How many problems are listed at first, and after each "Show more". */
const LENGTHS = [8, 100, 1000];

/**
 * @param {URLSearchParams} params
 * @returns {number}
 */
export function problemsWanted(params) {
  return LENGTHS.find((length) => String(length) === params.get("problems")) ?? LENGTHS[0];
}

/**
 * One banner in place of a row for each device behind a bridge.
 * @param {Problems} problems
 * @param {Pulse} pulse
 * @returns {Child}
 */
export function bridgeBanners({ bridges }, pulse) {
  return bridges.map(({ bridge, devices, since }) => {
    const detail = `${plural(devices, "device")} cannot be heard until it is back. Check that it is running and can reach the broker.`;
    const age = since && `for ${duration(ageOf(since, pulse))}`;
    return banner("bad", `The bridge ${bridgeName(bridge)} is offline`, detail, age);
  });
}

/**
 * @param {Device} device
 * @param {Scene} scene
 * @returns {Element}
 */
function problemRow(device, scene) {
  const heard = device.last_seen_age_s !== null && `Last heard ${lastHeard(device)}. `;
  return row(
    device.id,
    deviceLink(device),
    [h("span", {}, lasted(device)), badge(device, scene)],
    h("p", {}, explanation(device)),
    h("p.note", {}, heard, remedy(device)),
  );
}

/**
 * @param {Problems} problems
 * @param {Scene} scene
 * @returns {Child}
 */
export function attentionSection({ devices, total }, scene) {
  if (devices.length === 0) {
    return null;
  }
  const wanted = problemsWanted(scene.params);
  const longer = LENGTHS.find((length) => length > wanted);
  const address = longer
    ? hrefWith({ problems: String(longer) })
    : href("devices", { problem: "true" });
  const more =
    total > wanted && h("a", { href: address }, `Show more: ${count(total - wanted)} older`);
  const rows = devices.map((device) => problemRow(device, scene));
  const order = h("span.note", {}, "newest first");
  return section("Needs attention", order, rowList("attention", rows, ""), more);
}
