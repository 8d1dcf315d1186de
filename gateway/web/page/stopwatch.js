// The browser's date may be far from the gateway's, so the page never compares the two. It takes
// ages from the gateway, and adds the time that has passed here since it asked.

let total = 0;
let lastTicks = performance.now();
let lastDate = Date.now();

/** A smaller difference between the browser's two clocks is only their rounding. */
const SLEEP_MS = 1000;

/**
 * Milliseconds since the page loaded. `performance.now()` can stand still while a phone sleeps, so
 * a leap of the date counts as time passed: that can only make data look too old.
 * @returns {number}
 */
export function stopwatch() {
  const ticks = performance.now();
  const date = Date.now();
  const ticked = ticks - lastTicks;
  const leapt = date - lastDate;
  total += leapt > ticked + SLEEP_MS ? leapt : ticked;
  lastTicks = ticks;
  lastDate = date;
  return total;
}

/**
 * @param {number} moment On the stopwatch.
 * @returns {number}
 */
export function secondsSince(moment) {
  return (stopwatch() - moment) / 1000;
}
