import { get, getDevice } from "../api.js";
import { h } from "../dom.js";
import { count, date, duration, json, visible } from "../format.js";
import {
  badge,
  chips,
  chosen,
  emptyNote,
  facts,
  markedValue,
  section,
  table,
  wrappable,
} from "../parts.js";
import {
  bridgeName,
  explanation,
  isConfirmed,
  lastHeard,
  lasted,
  remedy,
  rhythm,
} from "../presence.js";
import { readingsOf } from "../readings.js";
import { href, hrefWith } from "../route.js";
import { RANGES, loadSeries } from "../series.js";
import { secondsSince, stopwatch } from "../stopwatch.js";
import { actions, loadControls } from "./actions.js";
import { loadOtherAlerts, otherAlertsSection } from "./alerts.js";
import { readingCard } from "./reading.js";
import { loadRecord, recordSection } from "./record.js";

/**
 * What takes many requests, and so is read less often than the device.
 * @typedef {object} Past
 * @property {Map<string, Series | string>} charts By field.
 * @property {import("./record.js").DeviceRecord | string} record
 * @property {Alert[] | null} alerts Null if too many fire to find its own.
 * @property {string} key What it was read for.
 * @property {number} at When, on the stopwatch.
 */

/**
 * @typedef {object} DeviceData
 * @property {Device | null} device
 * @property {import("./actions.js").Controls} controls
 * @property {Past} [past]
 */

const MOST_READINGS = 60;
const RECENT_MS = 5000;
const BUCKETS_MS = 60_000;

/**
 * @param {Device} device
 * @param {URLSearchParams} params
 * @param {AbortSignal} signal
 * @param {Past | undefined} previous
 * @returns {Promise<Past>}
 */
async function loadPast(device, params, signal, previous) {
  const range = chosen("range", RANGES, params);
  /** @type {Stats} */
  const stats = await get("stats", {}, signal);
  const key = `${params} ${device.status} ${stats.alerts.firing}`;
  if (previous?.key === key && stopwatch() - previous.at < (range ? BUCKETS_MS : RECENT_MS)) {
    return previous;
  }
  const at = stopwatch();
  const now = Date.parse(stats.now);
  const [charts, record, others] = await Promise.all([
    loadSeries(device, range, now, signal),
    loadRecord(device, params, signal),
    loadOtherAlerts(stats, signal),
  ]);
  const alerts = others && others.filter((alert) => alert.device === device.id);
  return { charts, record, alerts, key, at };
}

/**
 * @param {Device} device
 * @param {Scene} scene
 * @returns {Element}
 */
function deviceFacts(device, scene) {
  const { area, manufacturer, model, power } = device.info;
  const { status, group, bridge, muted_until: muted } = device;
  /** @param {string | null} time */
  const dated = (time) =>
    time && scene.pulse.stats.clock.synchronised && h("small", {}, date(time));
  const make = [manufacturer, model].filter(Boolean).join(" ");
  const state = isConfirmed(status, scene) ? `${status} ${lasted(device)}` : `was ${status}`;
  return facts([
    ["Status", [state, dated(device.since)]],
    ["Last heard", [lastHeard(device), dated(device.last_seen)]],
    ["Rhythm", rhythm(device)],
    !!muted && ["Muted", muted === "forever" ? "until you unmute it" : `until ${date(muted)}`],
    !!make && ["Model", visible(make)],
    !!power && ["Power", visible(power)],
    !!bridge && ["Bridge", wrappable(bridgeName(bridge))],
    !!area && ["Area", h("a", { href: href("devices", { area }) }, visible(area))],
    ["Group", h("a", { href: href("devices", { group }) }, visible(group))],
  ]);
}

/**
 * @param {Device} device
 * @param {Scene} scene
 * @returns {Child}
 */
function masthead(device, scene) {
  const { id, info, status, problem } = device;
  return [
    h("div.title", {}, h("h1", {}, wrappable(info.name ?? id)), badge(device, scene)),
    info.name && h("p.note", {}, wrappable(id)),
    status !== "online" &&
      h("p.explanation", {}, explanation(device), problem && ` ${remedy(device)}`),
    deviceFacts(device, scene),
  ];
}

/**
 * @param {string} id
 * @param {RegistryEntry} entry
 * @returns {Child}
 */
function absence(id, entry) {
  const why = entry.retired
    ? "This device is retired. It comes back by itself if it reports again."
    : "No such device. It may have been deleted or evicted, or have expired.";
  return [h("h1", {}, wrappable(entry.name ?? id)), h("p.why", {}, why)];
}

/**
 * @param {Device} device
 * @param {Past | undefined} past
 * @param {Scene} scene
 * @returns {Element}
 */
function readingsSection(device, past, scene) {
  const readings = readingsOf(device);
  if (readings.length === 0) {
    return section("Readings", null, emptyNote("This device has no readings."));
  }
  const listed = scene.params.has("readings") ? readings : readings.slice(0, MOST_READINGS);
  const more =
    listed.length < readings.length &&
    h("a", { href: hrefWith({ readings: "all" }) }, `All ${count(readings.length)} readings`);
  const cards = listed.map((reading) =>
    readingCard(reading, past?.charts.get(reading.name), scene),
  );
  const ranges = chips("range", RANGES, scene.params);
  return section("Readings", ranges, h("ul.grid.readings", {}, cards), more);
}

/**
 * @param {Device} device
 * @returns {Child}
 */
function desiredSection(device) {
  const readings = new Map(readingsOf(device).map((reading) => [reading.name, reading]));
  const rows = Object.entries(device.desired ?? {}).map(([name, value]) => {
    const reported = readings.get(name);
    const expiresIn = device.desired_meta?.[name].expires_in_s ?? null;
    const left =
      expiresIn === null ? "unknown" : duration(expiresIn - secondsSince(device.askedAt));
    return h(
      "tr",
      { "data-key": name },
      h("th", { scope: "row" }, wrappable(name)),
      h("td", {}, h("bdi", {}, visible(json(value)))),
      h(
        "td",
        {},
        reported
          ? markedValue(reported, visible(json(reported.value)))
          : h("span.why", {}, "nothing yet"),
      ),
      h("td.why", {}, left),
    );
  });
  const hint = h("span.note", {}, "Asked of the device, and not yet confirmed by it.");
  const list = table("desired", ["Field", "Desired", "Reported", "Ends in"], rows);
  return rows.length > 0 && section("Desired", hint, list);
}

/**
 * @param {URLSearchParams} params
 * @returns {string}
 */
function idOf(params) {
  return params.get("id") ?? "";
}

/** @type {View<DeviceData>} */
export const deviceView = {
  section: "devices",
  title: (params) => visible(idOf(params), 60),
  events: (params) => ({ device: idOf(params) }),
  searches: () => false,
  everyMs: RECENT_MS,
  async load(params, signal, previous) {
    const id = idOf(params);
    const [device, controls] = await Promise.all([getDevice(id, signal), loadControls(id, signal)]);
    const past = device ? await loadPast(device, params, signal, previous?.past) : undefined;
    return { device, controls, past };
  },
  render(data, scene) {
    if (!data) {
      return null;
    }
    const id = idOf(scene.params);
    const { device, controls, past } = data;
    return [
      h(
        "div.card.masthead",
        { "data-key": id },
        device ? masthead(device, scene) : absence(id, controls.entry),
        actions(id, device, controls),
      ),
      past && [otherAlertsSection(past.alerts, scene.pulse), recordSection(id, past.record, scene)],
      device && [desiredSection(device), readingsSection(device, past, scene)],
    ];
  },
};
