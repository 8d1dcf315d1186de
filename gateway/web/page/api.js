import { stopwatch } from "./stopwatch.js";

/** @typedef {Record<string, string>} Query */

/** An answer that is not a success. */
export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {string} detail
   */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/**
 * Relative to the page, so that it works under a proxy's sub-path.
 * @param {string} path
 * @param {Query} query
 * @returns {URL}
 */
export function apiUrl(path, query) {
  const url = new URL(`api/v1/${path}`, location.origin + location.pathname);
  // Not URLSearchParams, whose "+" for a space could be taken for a plus.
  const pairs = Object.entries(query).map(([key, text]) => `${key}=${encodeURIComponent(text)}`);
  url.search = pairs.join("&");
  return url;
}

/**
 * Keeps the digits of a 64-bit integer, in browsers that hand over the source text.
 * @param {string} _key
 * @param {unknown} value
 * @param {{source?: string}} [context]
 * @returns {unknown}
 */
function keepLongIntegers(_key, value, context) {
  const source = context?.source ?? "";
  return typeof value === "number" && /^-?\d{16,}$/.test(source) && !Number.isSafeInteger(value)
    ? BigInt(source)
    : value;
}

/**
 * @param {string} path
 * @param {Query} query
 * @param {AbortSignal} signal
 * @returns {Promise<any>}
 */
export async function get(path, query, signal) {
  // A cached answer would carry the ages of its time, even when its ETag still matches.
  const reply = await fetch(apiUrl(path, query), { signal, cache: "no-store" });
  const text = await reply.text();
  if (reply.ok) {
    return JSON.parse(text, keepLongIntegers);
  }
  const isProblem = reply.headers.get("Content-Type")?.includes("problem+json");
  const detail = isProblem ? JSON.parse(text).detail : `HTTP ${reply.status}`;
  throw new ApiError(reply.status, detail);
}

/**
 * @param {Query} query
 * @param {number} limit
 * @param {AbortSignal} signal
 * @returns {Promise<DevicePage>}
 */
export async function listDevices(query, limit, signal) {
  const askedAt = stopwatch();
  /** @type {DevicePage} */
  const page = await get("devices", { ...query, limit: String(limit) }, signal);
  return { ...page, devices: page.devices.map((device) => ({ ...device, askedAt })) };
}

/**
 * Browsers and proxies resolve "." and ".." in a path, however they are encoded.
 * @param {string} id
 * @returns {boolean}
 */
function fitsInPath(id) {
  return id.split("/").every((segment) => segment !== "." && segment !== "..");
}

/**
 * @param {unknown} error
 * @returns {null}
 */
function nullIfNotFound(error) {
  if (error instanceof ApiError && error.status === 404) {
    return null;
  }
  throw error;
}

/**
 * Reads a device without counting as its use, so that looking never saves it from eviction.
 * @param {string} id
 * @param {AbortSignal} signal
 * @returns {Promise<Device | null>}
 */
export async function getDevice(id, signal) {
  if (!fitsInPath(id)) {
    const { devices } = await listDevices({ q: id }, 1000, signal);
    return devices.find((device) => device.id === id) ?? null;
  }
  const askedAt = stopwatch();
  const path = `devices/${encodeURIComponent(id)}`;
  const device = await get(path, { touch: "false" }, signal).catch(nullIfNotFound);
  return device?.id === id ? { ...device, askedAt } : null;
}

/**
 * @param {string} id
 * @param {string} field
 * @param {AbortSignal} signal
 * @returns {Promise<Point[]>}
 */
export async function getHistory(id, field, signal) {
  if (!fitsInPath(id)) {
    return [];
  }
  const path = `history/${encodeURIComponent(id)}`;
  /** @type {{points: Point[]} | null} */
  const history = await get(path, { field }, signal).catch(nullIfNotFound);
  return (history?.points ?? []).map(([time, value]) => [time, Number(value)]);
}
