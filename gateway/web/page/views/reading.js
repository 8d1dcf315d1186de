import { chart, rangeOf } from "../chart.js";
import { h } from "../dom.js";
import { ago, duration, valueText, visible } from "../format.js";
import { badge } from "../parts.js";
import { gatewayNow } from "../pulse.js";
import { numberOf } from "../readings.js";

/** A pause this many times the usual one is a gap, even within the TTL. */
const GAP_FACTOR = 5;
const LEAST_GAP_MS = 10_000;
const LONG_VALUE = 16;
const MOST_CHARACTERS = 2000;

/** @type {Record<string, string>} */
const ORIGINS = {
  live: "Received live",
  retained: "Retained by the broker",
  restored: "Restored from the snapshot",
};

/**
 * How far apart two points may be and still be joined.
 * @param {Point[]} points At least two.
 * @param {Ttl} ttl
 * @returns {number}
 */
function longestJoin(points, ttl) {
  if (ttl === "while_online") {
    return Infinity;
  }
  const pauses = points.slice(1).map(([time], index) => time - points[index][0]);
  pauses.sort((left, right) => left - right);
  const usual = pauses[Math.floor(pauses.length / 2)];
  return Math.min(ttl * 1000, Math.max(GAP_FACTOR * usual, LEAST_GAP_MS));
}

/**
 * @param {Reading} reading
 * @param {Point[]} history
 * @param {Pulse} pulse
 * @returns {Child}
 */
function historyChart({ name, value, meta }, history, pulse) {
  const points = [...history];
  const measured = Date.parse(meta.at ?? "");
  const number = numberOf(value);
  // The history is read less often than the device.
  if (number !== null && measured > (points.at(-1)?.[0] ?? Infinity)) {
    points.push([measured, number]);
  }
  if (points.length < 2) {
    return null;
  }
  const from = points[0][0];
  const to = Math.max(gatewayNow(pulse), from + 1);
  const { low, high } = rangeOf(points);
  const [lowest, highest] = [low, high].map((limit) => Number(limit.toPrecision(6)));
  const range = lowest === highest ? `steady at ${lowest}` : `${lowest} to ${highest}`;
  const span = `last ${duration((to - from) / 1000)}`;
  const options = {
    label: `${visible(name)}: ${range} in the ${span}`,
    from,
    to,
    gapMs: longestJoin(points, meta.ttl_s),
    steps: meta.ttl_s === "while_online",
  };
  const caption = h("figcaption.note", {}, h("span", {}, span), h("span", {}, range));
  return h("figure", {}, chart(points, options), caption);
}

/**
 * @param {Reading} reading
 * @param {boolean} live
 * @returns {string}
 */
function outlook({ fresh, age, expiresIn, meta }, live) {
  if (fresh && !live) {
    return "not confirmed";
  }
  if (fresh) {
    const timed = expiresIn !== null && meta.ttl_s !== "while_online";
    return timed ? `expires in ${duration(Math.ceil(expiresIn))}` : "fresh while online";
  }
  const overdue = age !== null && meta.ttl_s !== "while_online" ? age - meta.ttl_s : -1;
  return overdue < 0 ? "last known value" : `expired ${ago(overdue)}`;
}

/**
 * @param {Reading} reading
 * @param {Point[] | undefined} history
 * @param {Scene} scene
 * @returns {Element}
 */
export function readingCard(reading, history, { pulse, live }) {
  const { name, value, fresh, age, meta } = reading;
  const text = valueText(value, MOST_CHARACTERS);
  return h(
    "li.card.reading",
    { class: !fresh && "is-stale", "data-key": name },
    h("div.title", {}, h("h3", {}, visible(name)), !fresh && badge("stale", true)),
    h("p.figure.value", { class: text.length > LONG_VALUE && "long" }, text),
    history && historyChart(reading, history, pulse),
    h(
      "div.foot",
      {},
      h("span.age", { title: meta.at ?? undefined }, age === null ? "age unknown" : ago(age)),
      h("span.outlook", {}, outlook(reading, live)),
      h("span.note.origin", {}, ORIGINS[meta.origin] ?? meta.origin),
    ),
  );
}
