import { secondsSince } from "./stopwatch.js";

/**
 * A device's readings as they stand now. One whose time runs out between two loads turns stale
 * here, without waiting for the gateway to say so.
 * @param {Device} device
 * @returns {Reading[]}
 */
export function readingsOf(device) {
  const passed = secondsSince(device.askedAt);
  return Object.entries(device.meta).map(([name, meta]) => {
    const wasFresh = Object.hasOwn(device.fields, name);
    const expiresIn = meta.expires_in_s === null ? null : meta.expires_in_s - passed;
    return {
      name,
      value: wasFresh ? device.fields[name] : device.stale[name],
      fresh: wasFresh && (expiresIn === null || expiresIn > 0),
      age: meta.age_s === null ? null : meta.age_s + passed,
      expiresIn,
      meta,
    };
  });
}

/**
 * The value as a number to chart, if it is one.
 * @param {unknown} value
 * @returns {number | null}
 */
export function numberOf(value) {
  const isNumeric =
    typeof value === "number" ||
    typeof value === "bigint" ||
    (typeof value === "string" && /^-?\d+(\.\d+)?$/.test(value));
  return isNumeric ? Number(value) : null;
}
