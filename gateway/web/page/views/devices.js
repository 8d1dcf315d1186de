import { listDevices } from "../api.js";
import { h } from "../dom.js";
import { count, plural, visible } from "../format.js";
import { badge, deviceLink, emptyNote, icon, markedValue, row, rowList } from "../parts.js";
import { lastHeard, lasted } from "../presence.js";
import { readingsOf } from "../readings.js";
import { href, hrefWith, replaceParams } from "../route.js";

const PAGE_SIZE = 50;
const KEY_READINGS = 3;
const TYPING_MS = 200;
const FILTERS = ["q", "group", "area", "status", "stale", "problem"];
/** Readings about the device itself, which give way to what it measures. */
const HOUSEKEEPING = /batt|linkquality|rssi|signal|wifi|uptime|heap|version|update|seen|time/i;

/** @type {[string, {status?: string, stale?: string, problem?: string}][]} */
const CHOICES = [
  ["All", {}],
  ["Problems", { problem: "true" }],
  ["Online", { status: "online" }],
  ["Silent", { status: "silent" }],
  ["Offline", { status: "offline" }],
  ["Missing", { status: "missing" }],
  ["Stale readings", { status: "online", stale: "true" }],
];
const ANY_STATUS = { status: null, stale: null, problem: null };

let typingTimer = 0;

/**
 * @param {URLSearchParams} params
 * @returns {boolean}
 */
function isFiltered(params) {
  return FILTERS.some((name) => params.has(name));
}

/**
 * Searches once the typing pauses, or at once when the box is left.
 * @param {Event} event
 */
function search(event) {
  const input = /** @type {HTMLInputElement} */ (event.target);
  const apply = () => {
    if (input.isConnected && input.value !== input.defaultValue) {
      replaceParams({ q: input.value, cursor: null });
    }
  };
  clearTimeout(typingTimer);
  if (event.type === "change") {
    apply();
  } else {
    typingTimer = setTimeout(apply, TYPING_MS);
  }
}

/** @param {Event} event */
function chooseGroup(event) {
  const group = /** @type {HTMLSelectElement} */ (event.target).value;
  location.assign(hrefWith({ group, cursor: null }));
}

/**
 * The choices of status, and a chip to remove each filter that none of them stands for.
 * @param {URLSearchParams} params
 * @returns {Element}
 */
function filterChips(params) {
  /** @type {(label: string, changes: import("../route.js").Params, current: boolean) => Element} */
  const chip = (label, changes, current) => {
    const address = hrefWith({ ...changes, cursor: null });
    return h("a", { href: address, "aria-current": current && "true" }, label);
  };
  const current = CHOICES.find(([, choice]) => {
    return Object.entries({ ...ANY_STATUS, ...choice }).every(
      ([name, value]) => params.get(name) === value,
    );
  });
  const choices = CHOICES.map(([label, choice]) =>
    chip(label, { ...ANY_STATUS, ...choice }, label === current?.[0]),
  );
  const unlisted = current ? ["area"] : ["area", ...Object.keys(ANY_STATUS)];
  const others = unlisted.map((name) => {
    const value = params.get(name);
    return value && chip(`${name}: ${visible(value, 24)} ×`, { [name]: null }, true);
  });
  return h("div.chips", {}, choices, others);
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
    placeholder: "Name, area or id",
    "aria-label": "Search by name, area or id",
    autocapitalize: "none",
    autocomplete: "off",
    spellcheck: "false",
    oninput: search,
    onchange: search,
  });
  const chosen = params.get("group") ?? "";
  const names = new Set(["", ...pulse.groups.map((group) => group.name), chosen]);
  const options = [...names].map((name) => {
    const attributes = { value: name, selected: name === chosen, "data-key": name };
    return h("option", attributes, visible(name, 40) || "All groups");
  });
  return h(
    "div.toolbar",
    { role: "search", "data-key": "toolbar" },
    h("label.search", {}, icon("search"), input),
    h("select", { "aria-label": "Group", autocomplete: "off", onchange: chooseGroup }, options),
    filterChips(params),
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
    return h("span.key-reading", {}, name, markedValue(reading));
  });
  const rest = readings.slice(KEY_READINGS);
  const stale = rest.filter((reading) => !reading.fresh).length;
  const more = `+${count(rest.length)}${stale > 0 ? ` (${count(stale)} stale)` : ""}`;
  return h("div.key-readings", {}, listed, rest.length > 0 && h("span.note", {}, more));
}

/**
 * @param {DevicePage} page
 * @returns {Element}
 */
function pager({ devices, total, before, previous, next }) {
  const range = `${count(before + 1)}–${count(before + devices.length)}`;
  /** @type {(label: string, cursor: string | null) => Element} */
  const link = (label, cursor) =>
    h("a.button", { href: hrefWith({ cursor }), "data-key": label }, label);
  return h(
    "div.pager",
    {},
    h("span.note", {}, `${range} of ${plural(total, "device")}`),
    previous && link("First", null),
    before > 0 && link("Previous", previous),
    next && link("Next", next),
  );
}

/**
 * @param {DevicePage} page
 * @param {Scene} scene
 * @returns {Child}
 */
function results(page, scene) {
  if (page.devices.length === 0) {
    return isFiltered(scene.params) || scene.params.has("cursor")
      ? emptyNote("No device matches. ", h("a", { href: href("devices") }, "Show all"))
      : emptyNote("No devices yet. ", h("a", { href: href("") }, "How to send one"));
  }
  const rows = page.devices.map((device) => {
    const when = device.last_seen_age_s === null ? lasted(device) : `heard ${lastHeard(device)}`;
    const aside = [h("span", {}, when), badge(device, scene)];
    return row(device.id, deviceLink(device), aside, keyReadings(device));
  });
  const isPaged = page.total > rows.length;
  return [pager(page), rowList("devices", rows, ""), isPaged && pager(page)];
}

/** @type {View<DevicePage>} */
export const devicesView = {
  section: "devices",
  title: () => "Devices",
  events: () => ({ types: "status,bridge,broker" }),
  searches: () => true,
  everyMs: 2000,
  load(params, signal) {
    const known = [...params].filter(([name]) => name === "cursor" || FILTERS.includes(name));
    const q = params.get("q")?.trim() ?? "";
    const query = { ...Object.fromEntries(known), q, limit: String(PAGE_SIZE), position: "true" };
    return listDevices("devices", query, signal);
  },
  render(page, scene) {
    return [h("h1.unseen", {}, "Devices"), toolbar(scene), page && results(page, scene)];
  },
};
