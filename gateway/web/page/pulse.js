import { get } from "./api.js";
import { stopwatch } from "./stopwatch.js";

export const RATE_WINDOW_MS = 10 * 60_000;
/** A rate over a shorter time is mostly noise. */
const LEAST_SAMPLE_S = 1.5;

/** @type {Stats | undefined} The counters at the latest sample. */
let sampled;

/**
 * @param {RateSample[]} rates
 * @param {Stats} stats
 * @param {number} at
 * @returns {RateSample[]}
 */
function withSample(rates, stats, at) {
  const before = sampled;
  const restarted = !before || stats.uptime_s < before.uptime_s;
  const seconds = stats.uptime_s - (before?.uptime_s ?? 0);
  if (!restarted && seconds < LEAST_SAMPLE_S) {
    return rates;
  }
  sampled = stats;
  if (restarted) {
    return rates;
  }
  const sample = {
    at,
    messages: (stats.mqtt.received - before.mqtt.received) / seconds,
    expiries: (stats.store.expired - before.store.expired) / seconds,
    evictions: (stats.store.evicted - before.store.evicted) / seconds,
  };
  // A restart during a loss of contact shows only in counters that have fallen.
  if (Math.min(sample.messages, sample.expiries, sample.evictions) < 0) {
    return rates;
  }
  return [...rates.filter((older) => at - older.at < RATE_WINDOW_MS), sample];
}

/**
 * @param {Group[]} groups
 * @returns {Counts}
 */
function addUp(groups) {
  const total = { devices: 0, online: 0, silent: 0, offline: 0, missing: 0, problems: 0 };
  for (const key of /** @type {(keyof Counts)[]} */ (Object.keys(total))) {
    total[key] = groups.reduce((sum, group) => sum + group[key], 0);
  }
  return total;
}

/**
 * @param {AbortSignal} signal
 * @param {Pulse | undefined} previous
 * @returns {Promise<Pulse>}
 */
export async function loadPulse(signal, previous) {
  const askedAt = stopwatch();
  const [stats, { groups }] = await Promise.all([
    get("stats", {}, signal),
    get("groups", {}, signal),
  ]);
  const rates = withSample(previous?.rates ?? [], stats, askedAt);
  return { stats, groups, total: addUp(groups), rates, askedAt };
}

/**
 * Whether messages from devices can reach the gateway.
 * @param {Pulse} pulse
 * @returns {boolean}
 */
export function canHear({ stats: { mqtt } }) {
  const refused = mqtt.refused_filters.length;
  return mqtt.connected && (refused === 0 || refused < mqtt.filters.length);
}

/**
 * The present time on the gateway's clock, in Unix milliseconds.
 * @param {Pulse} pulse
 * @returns {number}
 */
export function gatewayNow(pulse) {
  return Date.parse(pulse.stats.now) + stopwatch() - pulse.askedAt;
}

/**
 * Seconds since one of the gateway's times.
 * @param {string} time
 * @param {Pulse} pulse
 * @returns {number}
 */
export function ageOf(time, pulse) {
  return (gatewayNow(pulse) - Date.parse(time)) / 1000;
}
