import { bar } from "../chart.js";
import { h } from "../dom.js";
import { bytes, count, lifetime, plural, visible } from "../format.js";
import { PROBLEMS, icon, section } from "../parts.js";
import { href, hrefWith } from "../route.js";
import { attentionSection, bridgeBanner, loadAttention } from "./attention.js";
import { gatewaySection } from "./gateway.js";
import { welcome } from "./welcome.js";

/** @typedef {import("./attention.js").Attention} Attention */

const MOST_GROUPS = 12;
/** @type {Status[]} */
const STATUSES = [...PROBLEMS, "online"];

/**
 * @param {Counts} counts
 * @returns {Element}
 */
function healthBar(counts) {
  return bar(
    STATUSES.map((status) => [status, counts[status]]),
    counts.devices,
  );
}

/**
 * @param {Attention | undefined} attention
 * @param {Scene} scene
 * @returns {[Tone, string]}
 */
function verdict(attention, { pulse, live }) {
  const { devices, online } = pulse.total;
  const problems = devices - online;
  if (!live) {
    return ["plain", "The present state is unknown"];
  }
  if (!pulse.stats.mqtt.connected) {
    return ["bad", "No device can be heard"];
  }
  if (problems > 0) {
    const verb = problems === 1 ? "is" : "are";
    return ["bad", `${count(problems)} of ${plural(devices, "device")} ${verb} not reporting`];
  }
  const all = devices === 1 ? "The one device is" : `All ${count(devices)} devices are`;
  if (attention?.stale.devices.length) {
    return ["warn", `${all} reporting, but some readings are stale`];
  }
  return ["good", `${all} reporting`];
}

/**
 * @param {Attention | undefined} attention
 * @param {Scene} scene
 * @returns {Element}
 */
function summary(attention, scene) {
  const { total } = scene.pulse;
  const [tone, headline] = verdict(attention, scene);
  const legend = STATUSES.filter((status) => total[status] > 0).map((status) => {
    const link = { class: status, href: href("devices", { status }), "data-key": status };
    return h("a", link, icon(status), h("b", {}, count(total[status])), ` ${status}`);
  });
  return h(
    "div.card.summary",
    { "data-key": "summary" },
    h("span.emblem", { class: tone }, icon(tone === "good" ? "online" : "warning")),
    h("h1", { "aria-live": "polite" }, headline),
    h("p.legend", {}, !scene.live && "Last known:", legend),
    healthBar(total),
  );
}

/**
 * @param {Group} group
 * @param {boolean} live
 * @returns {Element}
 */
function groupCard(group, live) {
  const problems = PROBLEMS.filter((status) => group[status] > 0);
  const health = problems.map((status) => `${count(group[status])}\u00a0${status}`).join(", ");
  const memory = group.max_bytes && `${bytes(group.used_bytes)} of ${bytes(group.max_bytes)}`;
  const notes = [`fresh ${lifetime(group.ttl_s)}`, group.pinned && "pinned", memory];
  const state = problems[0] ?? "online";
  return h(
    "a.card.group",
    { href: href("devices", { group: group.name }), "data-key": group.name },
    h("h3", {}, visible(group.name)),
    h("span.share", {}, h("b", {}, count(group.online)), ` / ${count(group.devices)}`),
    healthBar(group),
    h("p.health", { class: state }, icon(state), !live && "was: ", health || "all online"),
    h("p.note", {}, notes.filter(Boolean).join(" · ")),
  );
}

/**
 * @param {Scene} scene
 * @returns {Element}
 */
function groupsSection({ pulse, params, live }) {
  /** @param {Group} group */
  const isWell = (group) => Number(group.online === group.devices);
  const groups = pulse.groups.filter((group) => group.devices > 0);
  groups.sort((left, right) => isWell(left) - isWell(right));
  const listed = params.has("groups") ? groups : groups.slice(0, MOST_GROUPS);
  const more =
    listed.length < groups.length &&
    h("a", { href: hrefWith({ groups: "all" }) }, `All ${count(groups.length)} groups`);
  const cards = listed.map((group) => groupCard(group, live));
  return section("Groups", more, h("div.grid.groups", {}, cards));
}

/** @type {View<Attention>} */
export const overviewView = {
  section: "",
  title: () => "Overview",
  events: () => ({ types: "status,expire,bridge,broker" }),
  searches: () => true,
  everyMs: 10_000,
  load: (_params, signal) => loadAttention(signal),
  render(attention, scene) {
    const { total, stats } = scene.pulse;
    return [
      attention && scene.live && bridgeBanner(attention),
      total.devices > 0 && summary(attention, scene),
      stats.store.devices === 0 && welcome(stats),
      attention && attentionSection(attention, scene),
      total.devices > 0 && groupsSection(scene),
      gatewaySection(scene),
    ];
  },
};
