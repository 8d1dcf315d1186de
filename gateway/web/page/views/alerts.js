import { get } from "../api.js";
import { h } from "../dom.js";
import { ago, count, duration, plural, visible } from "../format.js";
import { row, rowList, section } from "../parts.js";
import { ageOf } from "../pulse.js";
import { href } from "../route.js";

const MOST_LISTED = 200;
const MOST_IN_BRIEF = 10;
/** Past this many, the list is too large for other views to fetch with each load. */
const MOST_READ = 1000;
/** Other views already tell of these, in banners and as problems. */
const RULES_ON_SHOW = ["not_reporting", "bridge", "gateway"];
const NO_TARGET = "Nobody is notified. Add a [[notify]] table to the configuration.";

/**
 * @param {Alert[]} alerts
 * @param {number} most
 * @param {Pulse} pulse
 * @returns {Element[]} Newest first.
 */
function alertRows(alerts, most, pulse) {
  const newest = [...alerts].sort(
    (left, right) => Number(right.since > left.since) - Number(right.since < left.since),
  );
  return newest.slice(0, most).map(({ id, rule, device, since, text }) => {
    const title = visible(rule.replaceAll("_", " "));
    // A bridge has an id, but no view.
    const link = device && rule !== "bridge" && href("device", { id: device });
    const subject = link ? h("a.device-link", { href: link }, title) : title;
    return row(id, subject, `for ${duration(ageOf(since, pulse))}`, visible(text));
  });
}

/**
 * The alerts that a device's status does not tell of, such as limits and batteries.
 * @param {Stats} stats
 * @param {AbortSignal} signal
 * @returns {Promise<Alert[] | null>} Null if too many fire to read them.
 */
export async function loadOtherAlerts({ alerts: { firing } }, signal) {
  if (firing > MOST_READ) {
    return null;
  }
  /** @type {{alerts: Alert[]}} */
  const { alerts } = firing > 0 ? await get("alerts", {}, signal) : { alerts: [] };
  return alerts.filter((alert) => !RULES_ON_SHOW.includes(alert.rule));
}

/**
 * @param {Alert[] | null} alerts From `loadOtherAlerts`.
 * @param {Pulse} pulse
 * @returns {Child}
 */
export function otherAlertsSection(alerts, pulse) {
  if (alerts?.length === 0) {
    return null;
  }
  const rows = alertRows(alerts ?? [], MOST_IN_BRIEF, pulse);
  const all = h("a", { href: href("alerts") }, "All alerts");
  const tooMany = `The fleet has over ${count(MOST_READ)} alerts, too many to look through here.`;
  return section("Alerts", all, rowList("alerts", rows, tooMany));
}

/**
 * @param {string} name
 * @param {Delivery & Partial<Target>} target
 * @param {Scene} scene
 * @returns {Element}
 */
function deliveryRow(
  name,
  { error, last_sent: sent, failing_since: since, waiting, dropped },
  { pulse, live },
) {
  let state = h("span.badge.plain", {}, live ? "nothing sent yet" : "not known");
  if (live && error) {
    state = h("span.badge.bad", {}, "failing", since && ` for ${duration(ageOf(since, pulse))}`);
  } else if (live && sent) {
    state = h("span.badge.good", {}, "delivered");
  }
  const notes = [
    sent && `last delivered ${ago(ageOf(sent, pulse))}`,
    waiting && `${count(waiting)} waiting`,
    dropped && `${count(dropped)} given up on`,
  ];
  const note = h("p.note", {}, notes.filter(Boolean).join(" · "));
  return row(name, visible(name), state, error && h("p.cause", {}, visible(error)), note);
}

/** @type {View<{alerts: Alert[]}>} */
export const alertsView = {
  section: "alerts",
  title: () => "Alerts",
  events: () => ({ types: "bridge,broker" }),
  searches: () => true,
  everyMs: 5000,
  load: (_params, signal) => get("alerts", {}, signal),
  render(data, scene) {
    const { targets, heartbeat } = scene.pulse.stats.alerts;
    const deliveries = targets.map((target) => deliveryRow(target.name, target, scene));
    const firing = alertRows(data?.alerts ?? [], MOST_LISTED, scene.pulse);
    const total = data?.alerts.length ?? 0;
    const cut =
      total > MOST_LISTED &&
      h("span.note", {}, `the newest ${MOST_LISTED} of ${plural(total, "alert")}`);
    return [
      h("h1.unseen", {}, "Alerts"),
      data && section("Firing", cut, rowList("alerts", firing, "No alert is firing.")),
      section("Notifications", null, rowList("targets", deliveries, NO_TARGET)),
      heartbeat &&
        section(
          "Heartbeat",
          null,
          rowList("heartbeat", [deliveryRow("Each minute", heartbeat, scene)], ""),
        ),
    ];
  },
};
