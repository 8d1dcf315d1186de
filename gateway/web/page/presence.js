// A device's status in plain words.

import { ago, duration, period, visible } from "./format.js";
import { secondsSince } from "./stopwatch.js";

/** @type {Record<string, string>} */
const REASONS = {
  timeout: "Stopped reporting.",
  broker: "Cannot be heard without the broker.",
  unheard: "Known, but not heard from.",
  announced: "Was announced as offline.",
  bridge: "Went offline with its bridge.",
};

/**
 * A bridge that is no device has an id with a double slash, so that no device can have it.
 * @param {string} id
 * @returns {string}
 */
export function bridgeName(id) {
  return visible(id.replace("//", "/"));
}

/**
 * Whether a status can be stated as the present one.
 * @param {Status} status
 * @param {Scene} scene
 * @returns {boolean}
 */
export function isConfirmed(status, { live, hearing }) {
  return status === "online" ? hearing : live;
}

/**
 * Why a device is, or was, not online.
 * @param {{status: Status | null, reason: string | null, bridge?: string | null, problem?: boolean}} device
 * @returns {string}
 */
export function explanation({ status, reason, bridge, problem }) {
  // An outage makes no new problems, so the broker is not the cause of this one.
  if (reason === "broker" && problem) {
    return "Was already silent before the broker went away.";
  }
  if (reason === "bridge" && bridge) {
    return `Went offline with its bridge, ${bridgeName(bridge)}.`;
  }
  return status === "missing" ? "Expected, but not there." : (REASONS[reason ?? ""] ?? "");
}

/**
 * What to try first.
 * @param {Device} device
 * @returns {string}
 */
export function remedy({ status, reason, info }) {
  if (reason === "bridge" || reason === "broker") {
    return `Check the ${reason} first.`;
  }
  if (status === "missing") {
    return "Check that it is on, and that its id is spelt as expected.";
  }
  if (reason === "unheard") {
    return "Check that it is on, or retire it if it is gone for good.";
  }
  return `Check its ${info.power === "battery" ? "battery" : "power"} and its connection.`;
}

/**
 * How long it has had its status, such as "for 3 h".
 * @param {Device} device
 * @returns {string}
 */
export function lasted({ since_age_s: age, askedAt }) {
  return age === null ? "since an unknown time" : `for ${duration(age + secondsSince(askedAt))}`;
}

/**
 * @param {Device} device
 * @returns {string}
 */
export function lastHeard({ status, last_seen_age_s: age, since_age_s: sinceAge, askedAt }) {
  if (age !== null) {
    return ago(age + secondsSince(askedAt));
  }
  // It may have reported before it was deleted, so "never" is more than the gateway knows.
  if (status === "missing" && sinceAge !== null) {
    return `not in the last ${duration(sinceAge + secondsSince(askedAt))}`;
  }
  return "at no known time";
}

/**
 * How often it reports, and when it counts as silent.
 * @param {Device} device
 * @returns {string}
 */
export function rhythm({ interval_s: interval, ttl_s: ttl, learning }) {
  const usual = interval === null ? "" : `usually every ${period(interval)}; `;
  if (ttl === "while_online") {
    return `${usual}no timeout while it is connected`;
  }
  const overdue = `overdue after ${period(ttl)}`;
  return learning ? `${usual}still learning, and until then ${overdue}` : usual + overdue;
}
