import { get, listDevices } from "../api.js";
import { bar } from "../chart.js";
import { h } from "../dom.js";
import { bytes, count, plural, visible } from "../format.js";
import { icon, row, rowList, section } from "../parts.js";
import { href, hrefWith } from "../route.js";
import { loadOtherAlerts, otherAlertsSection } from "./alerts.js";
import { attentionSection, bridgeBanners, problemsWanted } from "./attention.js";
import { gatewaySection } from "./gateway.js";
import { welcome } from "./welcome.js";

/** @typedef {{problems: Problems, alerts: Alert[] | null}} OverviewData */

/** @type {Record<Tone, import("../parts.js").Icon>} */
const EMBLEMS = { good: "online", plain: "note", warn: "warning", bad: "warning" };
const MOST_GROUPS = 12;

/**
 * @param {Counts} counts
 * @param {boolean} hearing
 * @returns {Element}
 */
function healthBar({ devices, online, problems }, hearing) {
  const well = hearing ? online : 0;
  return bar(
    [
      ["bad", problems],
      ["plain", devices - well - problems],
      ["good", well],
    ],
    devices,
  );
}

/**
 * @param {Scene} scene
 * @returns {[Tone, string]}
 */
function verdict({ pulse, live, hearing }) {
  const { devices, online, problems } = pulse.total;
  if (!live) {
    return ["plain", "The present state is unknown"];
  }
  if (!hearing) {
    return ["plain", "Not known: no device can be heard"];
  }
  if (problems > 0) {
    const verb = problems === 1 ? "needs" : "need";
    return ["bad", `${count(problems)} of ${plural(devices, "device")} ${verb} attention`];
  }
  const { firing } = pulse.stats.alerts;
  if (firing > 0) {
    return ["warn", `${plural(firing, "alert")} to look at`];
  }
  const all = devices === 1 ? "The one device is" : `All ${count(devices)} devices are`;
  return online === devices ? ["good", `${all} reporting`] : ["plain", "No device needs attention"];
}

/**
 * @param {OverviewData | undefined} data
 * @param {Scene} scene
 * @returns {Element}
 */
function summary(data, scene) {
  const { total, stats } = scene.pulse;
  const [tone, headline] = verdict(scene);
  const { unheard = 0, muted = 0, stale = 0 } = data?.problems ?? {};
  const away = href("devices", { status: "silent,offline,missing", problem: "false" });
  /** @type {[number, string, string][]} */
  const figures = [
    [
      total.online,
      scene.hearing ? "online" : "last known as online",
      href("devices", { status: "online" }),
    ],
    [unheard, "not heard yet", href("devices", { status: "silent,missing", problem: "false" })],
    [muted, "muted", away],
    [stale, "with a stale reading", href("devices", { status: "online", stale: "true" })],
    [stats.alerts.firing, stats.alerts.firing === 1 ? "alert" : "alerts", href("alerts")],
  ];
  const legend = figures.map(([number, label, address]) => {
    return number > 0 && h("a", { href: address, "data-key": label }, `${count(number)} ${label}`);
  });
  const waiting =
    "Devices not heard yet are known only from retained messages, a list or the configuration. " +
    "That is normal after a start: each gets its usual time to report.";
  return h(
    "div.card.summary",
    { "data-key": "summary" },
    h("span.emblem", { class: tone }, icon(EMBLEMS[tone])),
    h("h1", { "aria-live": "polite" }, headline),
    h("div.legend", {}, legend),
    healthBar(total, scene.hearing),
    unheard > 0 && total.problems === 0 && h("p.why", {}, waiting),
  );
}

/**
 * @param {Stats} stats
 * @returns {Child}
 */
function adviceSection({ sources }) {
  const rows = sources.flatMap(({ name, advice }) => {
    return advice ? [row(name, visible(name), null, visible(advice, 1024))] : [];
  });
  return rows.length > 0 && section("Advice", null, rowList("advice", rows, ""));
}

/**
 * @param {Group} group
 * @param {boolean} hearing
 * @returns {[Tone, string]}
 */
function groupHealth({ devices, online, problems }, hearing) {
  if (!hearing) {
    return ["plain", "not known"];
  }
  if (problems > 0) {
    return ["bad", plural(problems, "problem")];
  }
  return online === devices ? ["good", "all online"] : ["plain", `${count(online)} online`];
}

/**
 * @param {Group} group
 * @param {boolean} hearing
 * @returns {Element}
 */
function groupCard(group, hearing) {
  const [tone, health] = groupHealth(group, hearing);
  const memory = group.max_bytes && `${bytes(group.used_bytes)} of ${bytes(group.max_bytes)}`;
  const notes = [plural(group.devices, "device"), group.pinned && "pinned", memory];
  return h(
    "a.card.group",
    { href: href("devices", { group: group.name }), "data-key": group.name },
    h("h3", {}, visible(group.name)),
    healthBar(group, hearing),
    h("p.health", { class: tone }, health),
    h("p.note", {}, notes.filter(Boolean).join(" · ")),
  );
}

/**
 * @param {Scene} scene
 * @returns {Element}
 */
function groupsSection({ pulse, params, hearing }) {
  /** @param {Group} group */
  const isWell = (group) => Number(group.problems === 0);
  const groups = pulse.groups.filter((group) => group.devices > 0);
  groups.sort((left, right) => isWell(left) - isWell(right));
  const listed = params.has("groups") ? groups : groups.slice(0, MOST_GROUPS);
  const more =
    listed.length < groups.length &&
    h("a", { href: hrefWith({ groups: "all" }) }, `All ${count(groups.length)} groups`);
  const cards = listed.map((group) => groupCard(group, hearing));
  return section("Groups", more, h("div.grid.groups", {}, cards));
}

/** @type {View<OverviewData>} */
export const overviewView = {
  section: "",
  title: () => "Overview",
  events: () => ({ types: "status,expire,bridge,broker" }),
  searches: () => true,
  everyMs: 10_000,
  async load(params, signal) {
    const [problems, alerts] = await Promise.all([
      listDevices("problems", { limit: String(problemsWanted(params)) }, signal),
      get("stats", {}, signal).then((stats) => loadOtherAlerts(stats, signal)),
    ]);
    return { problems, alerts };
  },
  render(data, scene) {
    const { total, stats } = scene.pulse;
    return [
      total.devices > 0 && summary(data, scene),
      data && scene.hearing && bridgeBanners(data.problems, scene.pulse),
      data && attentionSection(data.problems, scene),
      data && otherAlertsSection(data.alerts, scene.pulse),
      stats.store.devices === 0 ? welcome(stats) : adviceSection(stats),
      total.devices > 0 && groupsSection(scene),
      gatewaySection(scene),
    ];
  },
};
