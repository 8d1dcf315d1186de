import { listDevices } from "../api.js";
import { h } from "../dom.js";
import { count, plural, visible } from "../format.js";
import {
  PROBLEMS,
  badge,
  deviceLink,
  emptyNote,
  icon,
  lastHeard,
  markedValue,
  table,
} from "../parts.js";
import { readingsOf } from "../readings.js";
import { href, hrefWith } from "../route.js";

const PAGE_SIZE = 50;
const KEY_READINGS = 3;
const TYPING_MS = 200;
const FILTERS = ["q", "group", "status", "stale"];
/** Readings about the device itself, which give way to what it measures. */
const HOUSEKEEPING = /batt|linkquality|rssi|signal|wifi|uptime|heap|version|update|seen|time/i;

/** @type {[string, {status?: string, stale?: string}][]} */
const CHOICES = [
  ["All", {}],
  ["Not reporting", { status: PROBLEMS.join(",") }],
  ["Online", { status: "online" }],
  ["Silent", { status: "silent" }],
  ["Offline", { status: "offline" }],
  ["Missing", { status: "missing" }],
  ["Stale readings", { status: "online", stale: "true" }],
];

let typingTimer = 0;

/**
 * @param {URLSearchParams} params
 * @returns {boolean}
 */
function isFiltered(params) {
  return FILTERS.some((name) => params.has(name));
}

/** @param {Event} event */
function search(event) {
  const input = /** @type {HTMLInputElement} */ (event.target);
  const q = input.value.trim();
  clearTimeout(typingTimer);
  typingTimer = setTimeout(() => {
    if (input.isConnected) {
      location.replace(hrefWith({ q, cursor: null }));
    }
  }, TYPING_MS);
}

/** @param {Event} event */
function chooseGroup(event) {
  const group = /** @type {HTMLSelectElement} */ (event.target).value;
  location.assign(hrefWith({ group, cursor: null }));
}

/**
 * @param {Scene} scene
 * @returns {Element}
 */
function toolbar({ pulse, params }) {
  const input = h("input", {
    id: "search",
    type: "search",
    value: params.get("q") ?? "",
    placeholder: "Search by id",
    "aria-label": "Search by id",
    autocapitalize: "none",
    autocomplete: "off",
    spellcheck: "false",
    oninput: search,
  });
  const chosen = params.get("group") ?? "";
  const names = new Set(["", ...pulse.groups.map((group) => group.name), chosen]);
  const options = [...names].map((name) => {
    const attributes = { value: name, selected: name === chosen, "data-key": name };
    return h("option", attributes, visible(name, 40) || "All groups");
  });
  const chips = CHOICES.map(([label, { status = null, stale = null }]) => {
    const current = params.get("status") === status && params.get("stale") === stale;
    const address = hrefWith({ status, stale, cursor: null });
    return h("a", { href: address, "aria-current": current && "true" }, label);
  });
  return h(
    "div.toolbar",
    { role: "search", "data-key": "toolbar" },
    h("label.search", {}, icon("search"), input),
    h("select", { "aria-label": "Group", onchange: chooseGroup }, options),
    h("div.chips", {}, chips),
  );
}

/**
 * @param {Device} device
 * @returns {Element}
 */
function keyReadings(device) {
  const readings = readingsOf(device);
  /** @param {Reading} reading */
  const rank = (reading) => Number(HOUSEKEEPING.test(reading.name));
  readings.sort((left, right) => rank(left) - rank(right));
  const listed = readings.slice(0, KEY_READINGS).map((reading) => {
    const name = h("bdi.name", {}, visible(reading.name, 24));
    return h("span.key-reading", {}, name, markedValue(reading, 20));
  });
  const rest = readings.slice(KEY_READINGS);
  const stale = rest.filter((reading) => !reading.fresh).length;
  const more = `+${count(rest.length)}${stale > 0 ? ` (${count(stale)} stale)` : ""}`;
  return h("div.key-readings", {}, listed, rest.length > 0 && h("span.note", {}, more));
}

/**
 * @param {DevicePage} page
 * @param {Scene} scene
 * @returns {Child}
 */
function results({ devices, next }, { pulse, params, live }) {
  const later = params.has("cursor");
  if (devices.length === 0 && !next) {
    return isFiltered(params) || later
      ? emptyNote("No device matches. ", h("a", { href: href("devices") }, "Show all"))
      : emptyNote("No devices yet. ", h("a", { href: href("") }, "How to send one"));
  }
  const rows = devices.map((device) => {
    return h(
      "tr",
      { "data-key": device.id },
      h("th", { scope: "row" }, deviceLink(device)),
      h("td.status", {}, badge(device.status, live)),
      h("td.values", {}, keyReadings(device)),
      h("td.when", {}, lastHeard(device)),
    );
  });
  const pager = h(
    "div.pager",
    { "data-key": "pager" },
    h("span.note", {}, `${count(devices.length)} of ${plural(pulse.total.devices, "device")}`),
    later && h("a.button", { href: hrefWith({ cursor: null }), "data-key": 1 }, "First page"),
    next && h("a.button", { href: hrefWith({ cursor: next }), "data-key": 2 }, "Next page"),
  );
  return [table("devices", ["Device", "Status", "Readings", "Last heard"], rows), pager];
}

/** @type {View<DevicePage>} */
export const devicesView = {
  section: "devices",
  title: () => "Devices",
  events: () => ({ types: "status,bridge,broker" }),
  searches: isFiltered,
  everyMs: 2000,
  load(params, signal) {
    const known = [...params].filter(([name]) => name === "cursor" || FILTERS.includes(name));
    return listDevices(Object.fromEntries(known), PAGE_SIZE, signal);
  },
  render(page, scene) {
    return [h("h1.unseen", {}, "Devices"), toolbar(scene), page && results(page, scene)];
  },
};
