import { bar, chart, rangeOf, splitAtGaps } from "../chart.js";
import { h } from "../dom.js";
import { ago, brief, bytes, count, duration, plural, visible } from "../format.js";
import { icon, section } from "../parts.js";
import { RATE_WINDOW_MS, ageOf } from "../pulse.js";
import { secondsSince, stopwatch } from "../stopwatch.js";

const LEAST_WINDOW_MS = 30_000;
/** Samples further apart mean that the page was hidden or out of contact. */
const RATE_GAP_MS = 12_000;

/**
 * @param {string} title
 * @param {Child[]} content
 * @returns {Element}
 */
function tile(title, ...content) {
  return h("div.card.tile", { "data-key": title }, h("h3", {}, title), content);
}

/**
 * @param {string} title
 * @param {"messages" | "expiries" | "evictions"} key
 * @param {Child} note
 * @param {Scene} scene
 * @returns {Element}
 */
function rateTile(title, key, note, { pulse, live }) {
  /** @type {Point[]} */
  const points = pulse.rates.map((sample) => [sample.at, sample[key]]);
  const latest = points.at(-1);
  const to = live && latest ? latest[0] : stopwatch();
  const span = Math.min(Math.max(to - (points[0]?.[0] ?? to), LEAST_WINDOW_MS), RATE_WINDOW_MS);
  const from = to - span;
  const inView = points.filter(([time]) => time >= from);
  const peak = brief(Math.max(rangeOf(inView).high, 0));
  const label = `Peak of ${peak} a second in the last ${duration(span / 1000)}`;
  return tile(
    title,
    h("p.figure", {}, live && latest ? brief(latest[1]) : "–", h("small", {}, " a second")),
    chart(splitAtGaps(inView, RATE_GAP_MS), { label, from, to, fromZero: true }),
    h("p.note", {}, note),
  );
}

/**
 * @param {Stats} stats
 * @returns {Element}
 */
function memoryTile({ store }) {
  const nearlyFull = store.used_bytes > 0.9 * store.max_bytes;
  const percent = Math.floor((100 * store.used_bytes) / store.max_bytes);
  const share = `${percent > 0 ? percent : "under 1"}% of the cap`;
  return tile(
    "Memory",
    h("p.figure", {}, bytes(store.used_bytes), h("small", {}, ` of ${bytes(store.max_bytes)}`)),
    bar([[nearlyFull ? "warn" : "accent", store.used_bytes]], store.max_bytes),
    h("p.note", {}, `${share}, for ${plural(store.devices, "device")}`),
  );
}

/**
 * @param {boolean} well
 * @param {string} text
 * @param {boolean} live
 * @returns {Element}
 */
function stateLine(well, text, live) {
  if (!live) {
    return h("p.figure", {}, "Unknown");
  }
  const mark = h("span", { class: well ? "online" : "offline" }, icon(well ? "online" : "offline"));
  return h("p.figure.state", {}, mark, text);
}

/**
 * @param {Scene} scene
 * @returns {Element}
 */
function brokerTile({ pulse, live }) {
  const { connected, broker, since, reconnects, dropped_incoming: dropped } = pulse.stats.mqtt;
  const notes = [
    live && since && `for ${duration(ageOf(since, pulse))}`,
    reconnects > 0 && plural(reconnects, "reconnect"),
    dropped > 0 && `${plural(dropped, "message")} dropped`,
  ];
  return tile(
    "Broker",
    stateLine(connected, connected ? "Connected" : "Not connected", live),
    h("p.note", {}, visible(broker)),
    h("p.note", {}, notes.filter(Boolean).join(" · ")),
  );
}

/**
 * @param {Scene} scene
 * @returns {Element}
 */
function snapshotTile({ pulse, live }) {
  const { error, warning, last_age_s: age, ...snapshot } = pulse.stats.snapshot;
  const saved = age === null ? "None yet" : `Saved ${ago(age + secondsSince(pulse.askedAt))}`;
  const written = `${bytes(snapshot.bytes_written)} written`;
  return tile(
    "Snapshot",
    stateLine(!error, error ? "Failing" : saved, live),
    h("p.note", {}, `every ${duration(snapshot.interval_s)} · ${written}`),
    error && h("p.note", {}, saved),
    warning && h("p.note.warning", {}, visible(warning)),
  );
}

/**
 * @param {Scene} scene
 * @returns {Element}
 */
export function gatewaySection(scene) {
  const { mqtt, store } = scene.pulse.stats;
  const received = `${count(mqtt.received)} received, ${count(mqtt.rejected)} rejected`;
  const tiles = [
    rateTile("Messages", "messages", received, scene),
    rateTile("Expiries", "expiries", `${plural(store.expired, "reading")} went stale`, scene),
    rateTile("Evictions", "evictions", `${plural(store.evicted, "device")} evicted`, scene),
    memoryTile(scene.pulse.stats),
    brokerTile(scene),
    snapshotTile(scene),
  ];
  return section("Gateway", null, h("div.grid.tiles", {}, tiles));
}
