import { svg } from "./dom.js";

const WIDTH = 300;
const HEIGHT = 60;
const MARGIN = 4;

/**
 * @typedef {object} ChartOptions
 * @property {string} label What a screen reader says.
 * @property {number} from The time at the left edge.
 * @property {number} to The time at the right edge.
 * @property {number} gapMs Points further apart are not joined.
 * @property {boolean} [fromZero]
 * @property {boolean} [steps] A value holds until the next one.
 */

/**
 * @param {Point[]} points
 * @param {number} gapMs
 * @returns {Point[][]}
 */
function splitAtGaps(points, gapMs) {
  /** @type {Point[][]} */
  const runs = [];
  points.forEach((point, index) => {
    if (index === 0 || point[0] - points[index - 1][0] > gapMs) {
      runs.push([]);
    }
    runs[runs.length - 1].push(point);
  });
  return runs;
}

/**
 * @param {Point[]} points
 * @returns {{low: number, high: number}}
 */
export function rangeOf(points) {
  const values = points.map(([, value]) => value);
  return { low: Math.min(...values), high: Math.max(...values) };
}

/**
 * A small line chart that stretches to its box.
 * @param {Point[]} points In order of time.
 * @param {ChartOptions} options
 * @returns {Element}
 */
export function chart(points, { label, from, to, gapMs, fromZero, steps }) {
  const range = rangeOf(points);
  const low = fromZero ? 0 : range.low;
  const flatLevel = fromZero ? 0 : 0.5;
  /** @param {number} time */
  const x = (time) => ((Math.min(time - from, to - from) / (to - from)) * WIDTH).toFixed(1);
  /** @param {number} value */
  const y = (value) => {
    const level = range.high > low ? (value - low) / (range.high - low) : flatLevel;
    return (HEIGHT - MARGIN - level * (HEIGHT - 2 * MARGIN)).toFixed(1);
  };

  const shapes = splitAtGaps(points, gapMs).map((run) => {
    const moves = run.map(([time, value]) => {
      return steps ? `H${x(time)}V${y(value)}` : `L${x(time)} ${y(value)}`;
    });
    const [firstTime, firstValue] = run[0];
    const line = `M${x(firstTime)} ${y(firstValue)}${moves.join("")}`;
    return [
      svg("path", { class: "area", d: `${line}V${HEIGHT}H${x(firstTime)}Z` }),
      svg("path", { class: run.length > 1 ? "line" : "line dot", d: line }),
    ];
  });
  const box = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none" };
  return svg("svg", { class: "chart", role: "img", "aria-label": label, ...box }, shapes);
}

/**
 * A bar of coloured parts.
 * @param {[string, number][]} parts Each has a class and a size.
 * @param {number} whole
 * @returns {Element}
 */
export function bar(parts, whole) {
  // One device in a hundred thousand must still show.
  const shares = parts.map(([, size]) => (size > 0 ? Math.max(size / whole, 0.012) : 0));
  const sum = shares.reduce((total, share) => total + share, 0);
  const scale = 100 / Math.max(sum, 1);
  let left = 0;
  const rects = parts.map(([name], index) => {
    const width = shares[index] * scale;
    const rect = svg("rect", { class: name, x: `${left}%`, width: `${width}%`, height: "100%" });
    left += width;
    return rect;
  });
  return svg("svg", { class: "bar", "aria-hidden": "true" }, rects);
}
