// Small pieces that several views draw.

import { h, svg } from "./dom.js";
import { valueText, visible } from "./format.js";
import { isConfirmed } from "./presence.js";
import { href, hrefWith } from "./route.js";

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

/**
 * @param {Icon} name
 * @returns {Element}
 */
export function icon(name) {
  const attributes = { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: ICONS[name] }));
}

/**
 * A device's status. Only a problem has the colours of alarm, and only a device that can be heard
 * is green.
 * @param {Device} device
 * @param {Scene} scene
 * @returns {Element}
 */
export function badge({ status, reason, problem, muted_until: muted }, scene) {
  if (!isConfirmed(status, scene)) {
    return h("span.badge.plain", {}, `was ${status}`);
  }
  if (problem || status === "online") {
    return h("span.badge", { class: status }, icon(status), status);
  }
  if (muted) {
    return h("span.badge.plain", {}, `${status}, muted`);
  }
  if (reason === "broker") {
    return h("span.badge.plain", {}, "not known");
  }
  // It may have reported before it was deleted.
  if (status === "missing") {
    return h("span.badge.plain", {}, "expected");
  }
  return h("span.badge.plain", {}, reason === "timeout" ? "quiet" : "not heard yet");
}

/**
 * An id, a topic or a field's name, whole, and able to wrap between its parts.
 * @param {string} text
 * @returns {Element}
 */
export function wrappable(text) {
  const parts = visible(text, 2000).split(/(?<=[/_.])/);
  return h(
    "bdi",
    {},
    parts.map((part, index) => [index > 0 && h("wbr"), part]),
  );
}

/**
 * @param {Named} device
 * @returns {Element}
 */
export function deviceLink({ id, info: { name, area } }) {
  const details = [area && visible(area), area && name && " · ", name && wrappable(id)];
  return h(
    "a.device-link",
    { href: href("device", { id }) },
    wrappable(name ?? id),
    (name || area) && h("small", {}, details),
  );
}

/**
 * A reading's value and unit in a line of text, with a word after it if it is stale.
 * @param {Reading} reading
 * @param {string} [text] In place of the value's brief form.
 * @returns {Element}
 */
export function markedValue({ value, fresh, meta }, text = valueText(value, 20)) {
  return h(
    "span.marked",
    { class: !fresh && "is-stale" },
    h("bdi.value", {}, text, meta.unit && `\u00a0${visible(meta.unit, 20)}`),
    !fresh && h("span.mark", {}, "stale"),
  );
}

/**
 * Links that each set one parameter of the address. The first is the default.
 * @param {string} name
 * @param {string[][]} choices Each a value and its label.
 * @param {URLSearchParams} params
 * @returns {Element}
 */
export function chips(name, choices, params) {
  const links = choices.map(([value, label]) => {
    const current = value === chosen(name, choices, params) && "true";
    return h(
      "a",
      { href: hrefWith({ [name]: value, cursor: null }), "aria-current": current },
      label,
    );
  });
  return h("div.chips", {}, links);
}

/**
 * The value that `chips` marks.
 * @param {string} name
 * @param {string[][]} choices
 * @param {URLSearchParams} params
 * @returns {string}
 */
export function chosen(name, choices, params) {
  return (choices.find(([value]) => value === params.get(name)) ?? choices[0])[0];
}

/**
 * A line of a list: what it is about, when, and the details below.
 * @param {string} key
 * @param {Child} subject
 * @param {Child} aside
 * @param {Child[]} details
 * @returns {Element}
 */
export function row(key, subject, aside, ...details) {
  const cells = [
    h("div.subject", {}, subject),
    h("div.details", {}, details),
    h("div.when", {}, aside),
  ];
  return h("li", { "data-key": key }, cells);
}

/**
 * @param {string} name The list's class.
 * @param {Element[]} rows
 * @param {string} none What to say if there are no rows.
 * @returns {Element}
 */
export function rowList(name, rows, none) {
  return rows.length > 0 ? h("ul.card.rows", { class: name }, rows) : emptyNote(none);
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
