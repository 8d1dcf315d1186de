import { svg } from "./dom.js";

const WIDTH = 300;
const HEIGHT = 60;
const MARGIN = 4;

/**
 * @typedef {object} ChartOptions
 * @property {string} label What a screen reader says.
 * @property {number} from The time at the left edge.
 * @property {number} to The time at the right edge.
 * @property {boolean} [fromZero]
 * @property {boolean} [steps] A value holds until the next one.
 */

/**
 * @param {Point[]} points
 * @param {number} gapMs Points further apart are not joined.
 * @returns {Point[][]}
 */
export function splitAtGaps(points, gapMs) {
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
  return {
    low: Math.min(...points.map(([, value, low = value]) => low)),
    high: Math.max(...points.map(([, value, , high = value]) => high)),
  };
}

/**
 * A small line chart that stretches to its box, with a band from each point's least to its most.
 * @param {Point[][]} runs In order of time. Nothing is drawn between two of them.
 * @param {ChartOptions} options
 * @returns {Element}
 */
export function chart(runs, { label, from, to, fromZero, steps }) {
  const range = rangeOf(runs.flat());
  const bottom = fromZero ? 0 : range.low;
  const flatLevel = fromZero ? 0 : 0.5;
  /** @param {number} time */
  const x = (time) => (shareOf(time, from, to) * WIDTH).toFixed(1);
  /** @param {number} value */
  const y = (value) => {
    // In halves, as the difference of two very large numbers can overflow.
    const height = range.high / 2 - bottom / 2;
    const level = height > 0 ? (value / 2 - bottom / 2) / height : flatLevel;
    return (HEIGHT - MARGIN - level * (HEIGHT - 2 * MARGIN)).toFixed(1);
  };

  let lines = "";
  let dots = "";
  let bands = "";
  for (const run of runs) {
    const start = `M${x(run[0][0])} ${y(run[0][1])}`;
    const moves = run.map(([time, value]) => {
      return steps ? `H${x(time)}V${y(value)}` : `L${x(time)} ${y(value)}`;
    });
    const tops = run.map(([time, value, , high = value]) => `${x(time)} ${y(high)}`);
    const bottoms = run.map(([time, value, low = value]) => `${x(time)} ${y(low)}`);
    bands += `M${[...tops, ...bottoms.reverse()].join("L")}Z`;
    if (run.length > 1) {
      lines += start + moves.join("");
    } else {
      dots += `${start}h0`;
    }
  }
  const box = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none" };
  return svg(
    "svg",
    { class: "chart", role: "img", "aria-label": label, ...box },
    !steps && svg("path", { class: "band", d: bands }),
    svg("path", { class: "line", d: lines }),
    svg("path", { class: "dots", d: dots }),
  );
}

/**
 * How far a time is along a span, from 0 to 1.
 * @param {number} time
 * @param {number} from
 * @param {number} to
 * @returns {number}
 */
export function shareOf(time, from, to) {
  return Math.min(Math.max((time - from) / Math.max(to - from, 1), 0), 1);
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
