// A device's last days: a strip of its outages, and its uptime.

import { get, refusalText } from "../api.js";
import { shareOf } from "../chart.js";
import { h, svg } from "../dom.js";
import { duration, percent, plural, visible } from "../format.js";
import { chips, chosen, emptyNote, rowList, section } from "../parts.js";
import { gatewayNow } from "../pulse.js";
import { href } from "../route.js";
import { DAY_MS } from "../series.js";
import { NOT_RECORDED, SPANS, outageRow } from "./history.js";

/**
 * @typedef {object} DeviceRecord
 * @property {number} days
 * @property {Outage[]} own Newest first, as are the blind ones.
 * @property {Outage[]} blind Those of the gateway, the broker and its bridge.
 * @property {number} completeFrom Before this time the lists may lack some.
 * @property {Uptime | undefined} uptime
 */

const MOST_LISTED = 3;
/** In per cent of the strip, so that a short outage still shows. */
const LEAST_WIDTH = 0.5;

/**
 * @param {Device} device
 * @param {URLSearchParams} params
 * @param {AbortSignal} signal
 * @returns {Promise<DeviceRecord | string>} A text says why it could not be read.
 */
export async function loadRecord({ id, bridge }, params, signal) {
  const days = Number(chosen("days", SPANS, params));
  const since = `${days}d`;
  /** @type {(kind: string, device?: string) => Promise<OutagePage>} */
  const outages = (kind, device = "") =>
    get("outages", { since, kind, device, limit: "1000" }, signal);
  try {
    const [{ devices }, own, ...others] = await Promise.all([
      get("uptime", { since, device: id }, signal),
      outages("device", id),
      outages("broker,gateway"),
      ...(bridge ? [outages("bridge", bridge)] : []),
    ]);
    const blind = others.flatMap((page) => page.outages);
    const cuts = [own, ...others].map(({ next, outages }) => {
      return next ? Date.parse(outages[outages.length - 1].from) : -Infinity;
    });
    return { days, own: own.outages, blind, completeFrom: Math.max(...cuts), uptime: devices[0] };
  } catch (error) {
    return refusalText(error);
  }
}

/**
 * @param {Outage[]} outages
 * @param {number} now
 * @returns {number[][]} The start and the end of each.
 */
function spansOf(outages, now) {
  return outages.map(({ from, to }) => [Date.parse(from), to ? Date.parse(to) : now]);
}

/**
 * When the record begins: as far back as the time seen reaches, skipping the blind spans.
 * @param {number} seenMs
 * @param {number[][]} blind
 * @param {number} now
 * @returns {number}
 */
function recordStart(seenMs, blind, now) {
  let edge = now;
  let left = seenMs;
  for (const [from, to] of [...blind].sort((one, other) => other[1] - one[1])) {
    const seen = Math.max(edge - to, 0);
    if (seen >= left) {
      break;
    }
    left -= seen;
    edge = Math.min(edge, from);
  }
  return edge - left;
}

/**
 * @param {DeviceRecord} record
 * @param {string} label
 * @param {number} now
 * @returns {Element}
 */
function strip({ days, own, blind, completeFrom, uptime }, label, now) {
  const first = now - days * DAY_MS;
  /** @type {(tone: string, span: number[]) => Element} */
  const block = (tone, [from, to]) => {
    const left = Math.min(100 * shareOf(from, first, now), 100 - LEAST_WIDTH);
    const width = Math.max(100 * shareOf(to, first, now) - left, LEAST_WIDTH);
    return svg("rect", {
      class: tone,
      x: `${left.toFixed(2)}%`,
      width: `${width.toFixed(2)}%`,
      height: "100%",
    });
  };
  const unseen = spansOf(blind, now);
  const start = Math.max(recordStart(1000 * (uptime?.seen_s ?? 0), unseen, now), completeFrom);
  const dayLines = Array.from({ length: days - 1 }, (_, day) => `${(100 * (day + 1)) / days}%`);
  return svg(
    "svg",
    { class: "strip", role: "img", "aria-label": label },
    uptime && block("good", [start, now]),
    unseen.map((span) => block("unknown", span)),
    spansOf(own, now).map((span) => block("bad", span)),
    dayLines.map((x) => svg("line", { x1: x, x2: x, y2: "100%" })),
  );
}

/**
 * @param {string} id
 * @param {DeviceRecord | string} record
 * @param {Scene} scene
 * @returns {Element}
 */
export function recordSection(id, record, { pulse, params }) {
  if (typeof record === "string") {
    return section("Uptime", null, emptyNote(visible(record)));
  }
  if (!pulse.stats.history.saved) {
    return section("Uptime", null, emptyNote(NOT_RECORDED));
  }
  const { days, own, uptime } = record;
  const figure = uptime ? `${percent(uptime.uptime)} up` : "No record yet";
  const basis =
    uptime &&
    ` in the ${duration(uptime.seen_s)} that it could be seen, with ${plural(uptime.outages, "outage")}`;
  const key = [
    ["good", "no outage"],
    ["bad", "outage"],
    ["unknown", "not seen"],
  ].map(([tone, word]) => h("span.key", { class: tone }, word));
  const rows = own.slice(0, MOST_LISTED).map((outage) => outageRow(outage, outage.status, pulse));
  const all = href("history", { device: id, days: String(days) });
  return section(
    "Uptime",
    chips("days", SPANS, params),
    h(
      "div.card.record",
      {},
      h("p.figure", {}, figure, h("small", {}, basis)),
      strip(record, `The last ${days} days: ${figure}`, gatewayNow(pulse)),
      h("p.note.axis", {}, h("span", {}, `${days} days ago`), h("span", {}, "now")),
      h("p.note", {}, key),
    ),
    rows.length > 0 && rowList("outages", rows, ""),
    own.length > rows.length && h("a", { href: all }, "All its outages"),
  );
}
