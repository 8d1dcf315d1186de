import { getDevice, getHistory } from "../api.js";
import { h } from "../dom.js";
import { count, date, duration, lifetime, valueText, visible } from "../format.js";
import {
  badge,
  emptyNote,
  explanation,
  facts,
  lastHeard,
  markedValue,
  section,
  table,
} from "../parts.js";
import { numberOf, readingsOf } from "../readings.js";
import { href, hrefWith } from "../route.js";
import { secondsSince, stopwatch } from "../stopwatch.js";
import { readingCard } from "./reading.js";

/**
 * @typedef {object} DeviceData
 * @property {Device | null} device
 * @property {Map<string, Point[]>} history By field.
 * @property {number} historyAt When the history was read, on the stopwatch.
 */

const MOST_READINGS = 60;
/** Each chart is a request. */
const MOST_CHARTS = 24;
const HISTORY_MS = 5000;

/**
 * @param {Device} device
 * @param {AbortSignal} signal
 * @returns {Promise<Map<string, Point[]>>}
 */
async function loadHistory(device, signal) {
  const numeric = readingsOf(device).filter((reading) => numberOf(reading.value) !== null);
  const names = numeric.slice(0, MOST_CHARTS).map((reading) => reading.name);
  const series = await Promise.all(names.map((name) => getHistory(device.id, name, signal)));
  return new Map(names.map((name, index) => [name, series[index]]));
}

/**
 * @param {Device} device
 * @param {Scene} scene
 * @returns {Element}
 */
function masthead(device, { pulse, live }) {
  const group = h("a", { href: href("devices", { group: device.group }) }, visible(device.group));
  const dated = pulse.stats.clock.synchronised && device.last_seen;
  const why = explanation(device);
  return h(
    "div.card.masthead",
    { "data-key": device.id },
    h("div.title", {}, h("h1", {}, visible(device.id)), badge(device.status, live)),
    why && h("p.why", {}, why),
    facts([
      ["Last heard", [lastHeard(device), dated && h("small", {}, date(dated))]],
      ["Group", group],
      ["Readings stay fresh", lifetime(device.ttl_s)],
    ]),
  );
}

/**
 * @param {Device} device
 * @param {Map<string, Point[]>} history
 * @param {Scene} scene
 * @returns {Element}
 */
function readingsSection(device, history, scene) {
  const readings = readingsOf(device);
  if (readings.length === 0) {
    return section("Readings", null, emptyNote("This device has no readings."));
  }
  const listed = scene.params.has("readings") ? readings : readings.slice(0, MOST_READINGS);
  const more =
    listed.length < readings.length &&
    h("a", { href: hrefWith({ readings: "all" }) }, `All ${count(readings.length)} readings`);
  const cards = listed.map((reading) => readingCard(reading, history.get(reading.name), scene));
  return section("Readings", more, h("ul.grid.readings", {}, cards));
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
      h("th", { scope: "row" }, visible(name)),
      h("td", {}, h("bdi", {}, valueText(value))),
      h("td", {}, reported ? markedValue(reported, 80) : h("span.why", {}, "nothing yet")),
      h("td.why", {}, left),
    );
  });
  const hint = h("span.note", {}, "Asked of the device, and not yet confirmed by it.");
  const list = table("desired", ["Field", "Desired", "Reported", "Dropped in"], rows);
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
  everyMs: HISTORY_MS,
  async load(params, signal, previous) {
    const device = await getDevice(idOf(params), signal);
    if (!device) {
      return { device, history: new Map(), historyAt: -Infinity };
    }
    if (previous && stopwatch() - previous.historyAt < HISTORY_MS) {
      return { ...previous, device };
    }
    return { device, history: await loadHistory(device, signal), historyAt: stopwatch() };
  },
  render(data, scene) {
    if (!data) {
      return null;
    }
    const { device, history } = data;
    if (!device) {
      return h(
        "div.card.masthead",
        {},
        h("h1", {}, visible(idOf(scene.params))),
        h("p.why", {}, "No such device. It may have been deleted or evicted, or have expired."),
      );
    }
    return [
      masthead(device, scene),
      desiredSection(device),
      readingsSection(device, history, scene),
    ];
  },
};
