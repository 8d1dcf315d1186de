import { chart } from "../chart.js";
import { h } from "../dom.js";
import { ago, duration, valueText, visible } from "../format.js";
import { icon, wrappable } from "../parts.js";

const LONG_VALUE = 16;
const MOST_CHARACTERS = 2000;

/** @type {Record<string, string>} */
const ORIGINS = {
  live: "Received live",
  retained: "Retained by the broker",
  restored: "Restored from the snapshot",
};

/**
 * Buckets keep whole numbers exactly only up to 2^53.
 * @param {number | bigint} value
 * @returns {string}
 */
function bound(value) {
  const isRounded = typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return isRounded ? `about ${value}` : String(value);
}

/**
 * @param {Reading} reading
 * @param {Series} series
 * @returns {Element}
 */
function historyChart({ name, meta }, { runs, from, to, low, high }) {
  const unit = meta.unit ? ` ${visible(meta.unit, 20)}` : "";
  const range =
    (low === high ? `steady at ${bound(low)}` : `${bound(low)} to ${bound(high)}`) + unit;
  const span = `last ${duration((to - from) / 1000)}`;
  const label = `${visible(name)}: ${range} in the ${span}`;
  // A bucket has a least and a most. A single value that is sent on change holds until the next.
  const steps = meta.ttl_s === "while_online" && runs[0][0].length === 2;
  const caption = h("figcaption.note", {}, h("span", {}, span), h("span", {}, range));
  return h("figure", {}, chart(runs, { label, from, to, steps }), caption);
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
 * @param {Series | string | undefined} history A text says why there is no chart.
 * @param {Scene} scene
 * @returns {Element}
 */
export function readingCard(reading, history, { live }) {
  const { name, value, fresh, age, meta } = reading;
  const text = valueText(value, MOST_CHARACTERS);
  const unit = meta.unit && h("small", {}, ` ${visible(meta.unit, 20)}`);
  const isLong = text.length > LONG_VALUE;
  const stale = !fresh && h("span.badge.stale", {}, icon("stale"), "stale");
  return h(
    "li.card.reading",
    { class: !fresh && "is-stale", "data-key": name },
    h("div.title", {}, h("h3", {}, name.trim() ? wrappable(name) : "(no name)"), stale),
    h("p.figure.value", { class: isLong && "long", tabindex: isLong && 0 }, text, unit),
    typeof history === "string" && h("p.note.no-chart", {}, `No chart: ${visible(history)}.`),
    typeof history === "object" && historyChart(reading, history),
    h(
      "div.foot",
      {},
      h("span.age", { title: meta.at ?? undefined }, age === null ? "age unknown" : ago(age)),
      h("span.outlook", {}, outlook(reading, live)),
      h("span.note.origin", {}, ORIGINS[meta.origin] ?? meta.origin),
    ),
  );
}
