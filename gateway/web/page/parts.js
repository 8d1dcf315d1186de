// Small pieces that several views draw.

import { h, svg } from "./dom.js";
import { ago, valueText, visible } from "./format.js";
import { silenceOf } from "./readings.js";
import { href } from "./route.js";

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 1 0 0-12.5";

/** Each state has a shape of its own, so that colour is never the only sign. */
const ICONS = {
  online: `${RING}M5.4 8.2l1.8 1.8 3.4-3.7`,
  silent: `${RING}M5.4 8h5.2`,
  offline: `${RING}M5.9 5.9l4.2 4.2M10.1 5.9l-4.2 4.2`,
  missing: `${RING}M6.3 6.5a1.75 1.75 0 1 1 2.5 1.5c-.5.3-.8.5-.8 1M8 11.2v.1`,
  stale: `${RING}M8 4.8V8l2.1 1.4`,
  warning: "M8 2.2l6.3 11H1.7zM8 6.6v2.8M8 11.3v.1",
  note: `${RING}M8 7.4v3.6M8 5.1v.1`,
  search: "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 1 0 0-9M10.4 10.4l3.3 3.3",
};

/** @typedef {keyof typeof ICONS} Icon */

/** @type {Status[]} Worst first. */
export const PROBLEMS = ["missing", "offline", "silent"];

/**
 * @param {Icon} name
 * @returns {Element}
 */
export function icon(name) {
  const attributes = { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: ICONS[name] }));
}

/**
 * @param {Status | "stale"} state
 * @param {boolean} live
 * @returns {Element}
 */
export function badge(state, live) {
  if (!live) {
    return h("span.badge", {}, `was ${state}`);
  }
  return h("span.badge", { class: state }, icon(state), state);
}

/**
 * @param {Device} device
 * @returns {Element}
 */
export function deviceLink({ id }) {
  const nameStart = id.indexOf("/") + 1;
  return h(
    "a.device-link",
    { href: href("device", { id }) },
    h("span.prefix", {}, visible(id.slice(0, nameStart))),
    visible(id.slice(nameStart)),
  );
}

/**
 * @param {Device} device
 * @returns {string}
 */
export function lastHeard(device) {
  const silence = silenceOf(device);
  if (silence !== null) {
    return ago(silence);
  }
  return device.status === "missing" ? "never" : "unknown";
}

/**
 * A reading's value in a line of text, with a word after it if it is stale.
 * @param {Reading} reading
 * @param {number} most Characters to keep.
 * @returns {Element}
 */
export function markedValue({ value, fresh }, most) {
  return h(
    "span.marked",
    { class: !fresh && "is-stale" },
    h("bdi.value", {}, valueText(value, most)),
    !fresh && h("span.mark", {}, "stale"),
  );
}

/** @type {Record<string, string>} */
const REASONS = {
  timeout: "Stopped reporting",
  broker: "Cannot be heard without the broker",
  unheard: "Known, but not heard from yet",
  announced: "Said that it went offline",
  bridge: "Its bridge is offline",
};

/**
 * Why a device is not online.
 * @param {Device} device
 * @returns {string}
 */
export function explanation({ status, reason }) {
  return status === "missing" ? "Expected, but not heard from" : (REASONS[reason ?? ""] ?? "");
}

/**
 * @param {string} title
 * @param {Child} aside
 * @param {Child[]} content
 * @returns {Element}
 */
export function section(title, aside, ...content) {
  const heading = h("div.heading", {}, h("h2", {}, title), aside);
  return h("section", { "data-key": title, "aria-label": title }, heading, content);
}

/**
 * @param {Child[]} content
 * @returns {Element}
 */
export function emptyNote(...content) {
  return h("p.card.empty", {}, content);
}

/**
 * Labelled values.
 * @param {([string, Child] | false)[]} entries
 * @returns {Element}
 */
export function facts(entries) {
  const rows = entries.map((entry) => {
    return entry && h("div", {}, h("dt", {}, entry[0]), h("dd", {}, entry[1]));
  });
  return h("dl.facts", {}, rows);
}

/**
 * @param {string} name The table's class.
 * @param {string[]} columns
 * @param {Element[]} rows
 * @returns {Element}
 */
export function table(name, columns, rows) {
  const heads = columns.map((column) => h("th", { scope: "col" }, column));
  const head = h("thead", {}, h("tr", {}, heads));
  return h("div.card", {}, h("table", { class: name }, head, h("tbody", {}, rows)));
}

/**
 * @param {Tone} tone
 * @param {string} title
 * @param {Child} detail
 * @param {Child} [aside] For what ticks: a screen reader announces the title only.
 * @returns {Element}
 */
export function banner(tone, title, detail, aside) {
  return h(
    "div.banner",
    { class: tone, "data-key": title },
    icon(tone === "plain" ? "note" : "warning"),
    h("div", {}, h("strong", { role: "alert" }, title), h("p", {}, detail)),
    aside && h("span.aside", {}, aside),
  );
}
