import { stopwatch } from "./stopwatch.js";

/** @typedef {Record<string, string>} Query */

const SEND_TIMEOUT_MS = 20_000;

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
 * @param {Response} reply
 * @returns {Promise<any>}
 */
async function bodyOf(reply) {
  const text = await reply.text();
  if (reply.ok) {
    return JSON.parse(text, keepLongIntegers);
  }
  const isProblem = reply.headers.get("Content-Type")?.includes("problem+json");
  const detail = isProblem ? JSON.parse(text).detail : `HTTP ${reply.status} from a proxy`;
  throw new ApiError(reply.status, detail);
}

/**
 * @param {string} path
 * @param {Query} query
 * @param {AbortSignal} signal
 * @returns {Promise<any>}
 */
export async function get(path, query, signal) {
  // A cached answer would carry the ages of its time, even when its ETag still matches.
  return bodyOf(await fetch(apiUrl(path, query), { signal, cache: "no-store" }));
}

/**
 * A request that may need more rights than the browser's own login has.
 * @param {string} method
 * @param {string} path
 * @param {string} token Empty to use the browser's login.
 * @param {object} [body]
 * @returns {Promise<any>}
 */
export async function send(method, path, token, body) {
  const reply = await fetch(apiUrl(path, {}), {
    method,
    body: JSON.stringify(body),
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    // Otherwise a wrong token makes the browser ask for a password.
    credentials: token ? "omit" : "same-origin",
    cache: "no-store",
    signal: AbortSignal.timeout(SEND_TIMEOUT_MS),
  });
  return bodyOf(reply);
}

/**
 * For a part of a view: the gateway's refusal is shown in that part's place, and the rest stays.
 * @param {unknown} error
 * @returns {string}
 */
export function refusalText(error) {
  if (error instanceof ApiError) {
    return error.message;
  }
  throw error;
}

/**
 * @param {"devices" | "problems"} path
 * @param {Query} query
 * @param {AbortSignal} signal
 * @returns {Promise<any>} The answer, whose devices know when they were asked for.
 */
export async function listDevices(path, query, signal) {
  const askedAt = stopwatch();
  /** @type {{devices: Device[]}} */
  const page = await get(path, query, signal);
  return { ...page, devices: page.devices.map((device) => ({ ...device, askedAt })) };
}

/**
 * Browsers and proxies resolve "." and ".." in a path, however they are encoded.
 * @param {string} id
 * @returns {boolean}
 */
export function fitsInPath(id) {
  return id.split("/").every((segment) => segment !== "." && segment !== "..");
}

/**
 * @param {unknown} error
 * @returns {null}
 */
export function nullIfNotFound(error) {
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
    /** @type {DevicePage} */
    const { devices } = await listDevices("devices", { q: id, limit: "1000" }, signal);
    return devices.find((device) => device.id === id) ?? null;
  }
  const askedAt = stopwatch();
  const path = `devices/${encodeURIComponent(id)}`;
  const device = await get(path, { touch: "false" }, signal).catch(nullIfNotFound);
  return device?.id === id ? { ...device, askedAt } : null;
}
