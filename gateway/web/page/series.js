// Turns the gateway's history of a reading into lines to draw.

import { fitsInPath, get, refusalText } from "./api.js";
import { rangeOf, splitAtGaps } from "./chart.js";
import { numberOf, readingsOf } from "./readings.js";

/** @typedef {[number, number | bigint]} RawPoint */
/** @typedef {[from: number, to: number | null]} Gap */

/** The spans that a chart can cover, in days. The first is the latest single values. */
export const RANGES = [
  ["", "Latest"],
  ["1", "Day"],
  ["7", "Week"],
  ["30", "Month"],
];
export const DAY_MS = 86_400_000;

/** Each chart is a request. */
const MOST_CHARTS = 24;
const MOST_POINTS = 300;

/** @type {Record<string, string>} */
const WHY_EMPTY = {
  off: "the configuration turns this history off",
  no_such_field: "the reading is gone",
  not_a_number: "it is not a number",
  no_room: "the history has no room for more readings",
  no_fresh_reading: "no fresh value has been recorded in this time",
};

/**
 * A value holds until the next one, or until a gap begins.
 * @param {RawPoint[]} points
 * @param {Gap[]} gaps
 * @param {number} now
 * @returns {Point[][]}
 */
function runsBetweenGaps(points, gaps, now) {
  const starts = [-Infinity, ...gaps.map(([, to]) => to ?? Infinity)];
  const ends = [...gaps.map(([from]) => from), now];
  /** @type {Point[]} */
  const all = points.map(([time, value]) => [time, Number(value)]);
  /** @type {Point[][]} */
  const runs = [];
  starts.forEach((start, index) => {
    const end = ends[index];
    const held = all.filter(([time]) => time <= start).at(-1);
    const run = all.filter(([time]) => time > start && time <= end);
    if (held && start <= end) {
      run.unshift([start, held[1]]);
    }
    if (run.length > 0) {
      runs.push([...run, [end, run[run.length - 1][1]]]);
    }
  });
  // A value that was already stale when it came is a dot.
  const drawn = new Set(runs.flat().map(([time]) => time));
  return [...runs, ...all.filter(([time]) => !drawn.has(time)).map((point) => [point])];
}

/**
 * Merges neighbours, keeping their least and their most.
 * @param {Point[]} run
 * @param {number} size How many become one.
 * @returns {Point[]}
 */
function thinned(run, size) {
  /** @type {Point[]} */
  const merged = [];
  for (let first = 0; first < run.length; first += size) {
    const part = run.slice(first, first + size);
    const { low, high } = rangeOf(part);
    const mean = part.reduce((sum, [, value]) => sum + value, 0) / part.length;
    merged.push([part[Math.floor(part.length / 2)][0], mean, low, high]);
  }
  return merged;
}

/**
 * @param {{points: RawPoint[], gaps: Gap[]}} history
 * @param {number} now
 * @returns {Series}
 */
function recentSeries({ points, gaps }, now) {
  const values = points.map(([, value]) => value);
  const to = Math.max(now, ...points.map(([time]) => time));
  return {
    runs: runsBetweenGaps(points, gaps, to),
    from: points[0][0],
    to,
    low: values.reduce((low, value) => (value < low ? value : low)),
    high: values.reduce((high, value) => (value > high ? value : high)),
  };
}

/**
 * @param {{buckets: (number | bigint)[][], step_s: number}} history
 * @param {number} from
 * @param {number} to
 * @returns {Series}
 */
function bucketSeries({ buckets, step_s: step }, from, to) {
  /** @type {Point[]} */
  const points = buckets.map((bucket) => {
    const [time, low, mean, high] = bucket.map(Number);
    return [time, mean, low, high];
  });
  const size = Math.ceil(points.length / MOST_POINTS);
  // Half a step of slack, as setting the clock shifts buckets.
  const runs = splitAtGaps(points, 1500 * step).map((run) => thinned(run, size));
  return { runs, from, to, ...rangeOf(points) };
}

/**
 * @param {string} id
 * @param {string} field
 * @param {string} days One of `RANGES`.
 * @param {number} now On the gateway's clock.
 * @param {AbortSignal} signal
 * @returns {Promise<Series | string>}
 */
async function loadOne(id, field, days, now, signal) {
  if (!fitsInPath(id) || field === "") {
    return "the gateway cannot be asked for this name";
  }
  const query = { field, since: days && `${days}d` };
  const history = await get(`history/${encodeURIComponent(id)}`, query, signal);
  if (history.why_empty) {
    return WHY_EMPTY[history.why_empty] ?? history.why_empty;
  }
  return days
    ? bucketSeries(history, now - Number(days) * DAY_MS, now)
    : recentSeries(history, now);
}

/**
 * @param {Device} device
 * @param {string} days One of `RANGES`.
 * @param {number} now On the gateway's clock.
 * @param {AbortSignal} signal
 * @returns {Promise<Map<string, Series | string>>} By field. A text says why there is no chart.
 */
export async function loadSeries(device, days, now, signal) {
  const readings = readingsOf(device);
  let numbers = 0;
  const loads = readings.map(({ name, value }) => {
    if (numberOf(value) === null) {
      return WHY_EMPTY.not_a_number;
    }
    numbers += 1;
    return numbers > MOST_CHARTS
      ? `only a device's first ${MOST_CHARTS} numbers get one`
      : loadOne(device.id, name, days, now, signal).catch(refusalText);
  });
  const series = await Promise.all(loads);
  return new Map(readings.map(({ name }, index) => [name, series[index]]));
}
