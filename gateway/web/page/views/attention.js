import { get, listDevices } from "../api.js";
import { h } from "../dom.js";
import { ago, count, plural, visible } from "../format.js";
import { PROBLEMS, badge, banner, deviceLink, explanation, lastHeard, section } from "../parts.js";
import { readingsOf, silenceOf } from "../readings.js";
import { href } from "../route.js";

/** @typedef {Record<"missing" | "offline" | "silent" | "stale", DevicePage>} Attention */

/** Of each kind. The API lists by id, so past this many the longest silent may not be among them. */
const MOST_READ = 100;
const MOST_SHOWN = 8;

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Attention>}
 */
export async function loadAttention(signal) {
  /** @type {{groups: Group[]}} */
  const { groups } = await get("groups", {}, signal);
  /**
   * A search that finds nothing goes through the whole fleet, so the counts come first.
   * @param {Status} status
   * @param {Record<string, string>} [query]
   * @returns {Promise<DevicePage> | DevicePage}
   */
  const list = (status, query) => {
    const exists = groups.some((group) => group[status] > 0);
    return exists
      ? listDevices({ status, ...query }, MOST_READ, signal)
      : { devices: [], next: null };
  };
  const [missing, offline, silent, stale] = await Promise.all([
    list("missing"),
    list("offline"),
    list("silent"),
    list("online", { stale: "true" }),
  ]);
  return { missing, offline, silent, stale };
}

/**
 * One banner in place of a row for each device behind a bridge.
 * @param {Attention} attention
 * @returns {Child}
 */
export function bridgeBanner({ offline }) {
  const behind = offline.devices.filter((device) => device.reason === "bridge");
  if (behind.length === 0) {
    return null;
  }
  const groups = [...new Set(behind.map((device) => device.group))].join(", ");
  const many = `${offline.next ? "At least " : ""}${plural(behind.length, "device")}`;
  const detail = `${many} in ${visible(groups)} cannot be heard until it is back.`;
  const link = h("a", { href: href("devices", { status: "offline" }) }, "Show them");
  return banner("bad", "A bridge is offline", detail, link);
}

/**
 * @param {Device} device
 * @returns {Reading[]}
 */
function staleReadings(device) {
  return readingsOf(device).filter((reading) => Object.hasOwn(device.stale, reading.name));
}

/**
 * How long the trouble has lasted, in seconds, or -1 if that is not known.
 * @param {Device} device
 * @returns {number}
 */
function troubleAge(device) {
  if (device.status !== "online") {
    return silenceOf(device) ?? -1;
  }
  return Math.max(-1, ...staleReadings(device).map((reading) => reading.age ?? -1));
}

/**
 * @param {Device} device
 * @returns {{why: string, when: string}}
 */
function trouble(device) {
  const age = troubleAge(device);
  if (device.status !== "online") {
    const when = age < 0 ? "" : `last heard ${lastHeard(device)}`;
    return { why: explanation(device), when };
  }
  const names = Object.keys(device.stale);
  const others = names.length > 3 ? ` and ${count(names.length - 3)} more` : "";
  return {
    why: `No fresh ${visible(names.slice(0, 3).join(", "), 80)}${others}`,
    when: age < 0 ? "age unknown" : `measured ${ago(age)}`,
  };
}

/**
 * @param {Device} device
 * @param {boolean} live
 * @returns {Element}
 */
function row(device, live) {
  const { why, when } = trouble(device);
  return h(
    "li",
    { "data-key": device.id },
    badge(device.status === "online" ? "stale" : device.status, live),
    deviceLink(device),
    h("span.why", {}, why),
    h("span.when", {}, when),
  );
}

/**
 * @param {Attention} attention
 * @param {Scene} scene
 * @returns {Child}
 */
export function attentionSection(attention, { pulse, live }) {
  const { missing, offline, silent, stale } = attention;
  /** @param {Device} device */
  const hasBanner = (device) => {
    const unheard = device.status === "silent" && !pulse.stats.mqtt.connected;
    return unheard || device.reason === "bridge" || device.reason === "broker";
  };
  const worstFirst = [missing, offline, silent, stale].flatMap(({ devices }) => {
    const aged = devices.map((device) => ({ device, age: troubleAge(device) }));
    aged.sort((left, right) => right.age - left.age);
    return aged.map(({ device }) => device).filter((device) => !hasBanner(device));
  });
  // A device that changed between two of the lists is in both.
  const devices = [...new Map(worstFirst.map((device) => [device.id, device])).values()];
  if (devices.length === 0) {
    return null;
  }
  const problems = pulse.total.devices - pulse.total.online;
  const everyProblem = href("devices", { status: PROBLEMS.join(",") });
  const everyStale = href("devices", { status: "online", stale: "true" });
  const links = h(
    "span.links",
    {},
    problems > 0 && h("a", { href: everyProblem }, `${count(problems)} not reporting`),
    stale.devices.length > 0 &&
      h("a", { href: everyStale }, `${stale.devices.length}${stale.next ? "+" : ""} stale`),
  );
  const rows = devices.slice(0, MOST_SHOWN).map((device) => row(device, live));
  return section("Needs attention", links, h("ul.card.attention", {}, rows));
}
