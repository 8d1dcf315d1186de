import { get, getDevice, refusalText } from "../api.js";
import { bar } from "../chart.js";
import { h } from "../dom.js";
import { date, duration, percent, plural, visible } from "../format.js";
import {
  chips,
  chosen,
  deviceLink,
  emptyNote,
  row,
  rowList,
  section,
  wrappable,
} from "../parts.js";
import { bridgeName, explanation } from "../presence.js";
import { gatewayNow } from "../pulse.js";
import { href, hrefWith } from "../route.js";

/**
 * @typedef {object} HistoryData
 * @property {OutagePage | string} page A text says why it could not be read.
 * @property {Uptime[] | string} worst
 * @property {Map<string, Named>} names By id.
 */

export const SPANS = [
  ["7", "7 days"],
  ["30", "30 days"],
];
export const NOT_RECORDED = "Outages are not recorded, as history.max_disk is 0.";
const PAGE_SIZE = 25;
const MOST_UNRELIABLE = 10;

/** What an outage of something other than a device is called, and what it meant. */
const BLIND_SPOTS = {
  bridge: ["Bridge", "The devices behind it could not be heard."],
  broker: ["Broker", "No device could be heard."],
  gateway: ["Gateway", "It was not running."],
};

/**
 * @param {Outage} outage
 * @param {Child} subject What to call it, if it is a device's.
 * @param {Pulse} pulse
 * @returns {Element}
 */
export function outageRow(outage, subject, pulse) {
  const { kind, device, from, to, removed } = outage;
  const length = duration(((to ? Date.parse(to) : gatewayNow(pulse)) - Date.parse(from)) / 1000);
  const [title, meaning] = kind === "device" ? ["", explanation(outage)] : BLIND_SPOTS[kind];
  return row(
    `${kind} ${device} ${from}`,
    title ? [title, device && ` ${bridgeName(device)}`] : subject,
    to ? length : h("span.badge.bad", {}, `${length} so far`),
    h("p", {}, meaning, removed && ` Then it was ${visible(removed)}.`),
    h("p.note", {}, to ? `${date(from)} to ${date(to)}` : `since ${date(from)}`),
  );
}

/**
 * @param {string[]} ids
 * @param {Map<string, Named> | undefined} known Not asked for again.
 * @param {AbortSignal} signal
 * @returns {Promise<Map<string, Named>>}
 */
async function loadNames(ids, known, signal) {
  const loads = [...new Set(ids)].map(async (id) => {
    return known?.get(id) ?? (await getDevice(id, signal)) ?? { id, info: {} };
  });
  return new Map((await Promise.all(loads)).map(({ id, info }) => [id, { id, info }]));
}

/**
 * @param {HistoryData} data
 * @returns {Element}
 */
function unreliableList({ worst, names }) {
  if (typeof worst === "string") {
    return emptyNote(visible(worst));
  }
  const rows = worst.map(({ device: id, uptime, outages, down_s: down }) => {
    return row(
      id,
      deviceLink(names.get(id) ?? { id, info: {} }),
      `${percent(uptime)} up`,
      bar(
        [
          ["good", uptime],
          ["bad", 1 - uptime],
        ],
        1,
      ),
      h("p.note", {}, `${plural(outages, "outage")}, ${duration(down)} in all`),
    );
  });
  return rowList("unreliable", rows, "No device had an outage on record in this time.");
}

/**
 * @param {HistoryData} data
 * @param {Scene} scene
 * @returns {Child}
 */
function outageList({ page, names }, { pulse, params }) {
  if (typeof page === "string") {
    return emptyNote(visible(page));
  }
  const rows = page.outages.map((outage) => {
    const named = names.get(outage.device ?? "");
    return outageRow(outage, named && deviceLink(named), pulse);
  });
  return [
    rowList("outages", rows, "No outage is on record in this time."),
    h(
      "div.pager",
      {},
      params.has("cursor") && h("a.button", { href: hrefWith({ cursor: null }) }, "Newest"),
      page.next && h("a.button", { href: hrefWith({ cursor: page.next }) }, "Older"),
    ),
  ];
}

/** @type {View<HistoryData>} */
export const historyView = {
  section: "history",
  title: () => "History",
  events: () => ({ types: "bridge,broker" }),
  searches: () => true,
  everyMs: 10_000,
  async load(params, signal, previous) {
    const query = {
      since: `${chosen("days", SPANS, params)}d`,
      device: params.get("device") ?? "",
    };
    const cursor = params.get("cursor") ?? "";
    /** @type {[OutagePage | string, {devices: Uptime[]} | string]} */
    const [page, ranking] = await Promise.all([
      get("outages", { ...query, cursor, limit: String(PAGE_SIZE) }, signal).catch(refusalText),
      get("uptime", { ...query, limit: String(MOST_UNRELIABLE) }, signal).catch(refusalText),
    ]);
    const worst =
      typeof ranking === "string" ? ranking : ranking.devices.filter(({ uptime }) => uptime < 1);
    const outages =
      typeof page === "string" ? [] : page.outages.filter(({ kind }) => kind === "device");
    const listed = [...outages, ...(typeof worst === "string" ? [] : worst)];
    const ids = listed.map(({ device }) => device ?? "");
    return { page, worst, names: await loadNames(ids, previous?.names, signal) };
  },
  render(data, scene) {
    const { params, pulse } = scene;
    if (!pulse.stats.history.saved) {
      return [h("div.heading", {}, h("h1", {}, "History")), emptyNote(NOT_RECORDED)];
    }
    const device = params.get("device");
    const title = device ? ["History of ", wrappable(device)] : "History";
    const everyDevice = device && h("a", { href: href("history") }, "Every device");
    return [
      h("div.heading", {}, h("h1", {}, title), chips("days", SPANS, params)),
      data &&
        !device &&
        !params.has("cursor") &&
        section("Least reliable", null, unreliableList(data)),
      data && section("Outages", everyDevice, outageList(data, scene)),
    ];
  },
};
