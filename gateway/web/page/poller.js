import { stopwatch } from "./stopwatch.js";

const RETRY_MS = 2000;
const TIMEOUT_MS = 10_000;
/** How late an answer may be before the data counts as out of date. */
const GRACE_MS = 4000;
const LEAST_REST_MS = 500;

/**
 * Keeps one piece of data current: loads it at an interval, and sooner when nudged.
 * @template Data
 */
export class Poller {
  /** @type {Data | undefined} */
  data;
  /** @type {Error | undefined} The fault of the latest load. */
  error;
  /** When the data arrived, on the stopwatch. */
  loadedAt = 0;
  /** The pause after a load, however often it is nudged. */
  restMs = 0;

  #load;
  #onChange;
  #timer = 0;
  #dueAt = 0;
  #restUntil = 0;
  #nudged = false;
  #stopped = false;
  /** @type {AbortController | undefined} */
  #request;

  /**
   * @param {(signal: AbortSignal, previous: Data | undefined) => Promise<Data>} load
   * @param {number} everyMs
   * @param {() => void} onChange
   */
  constructor(load, everyMs, onChange) {
    this.#load = load;
    this.everyMs = everyMs;
    this.#onChange = onChange;
  }

  /** Whether the data can be shown as live. */
  get current() {
    return this.data !== undefined && !this.error && stopwatch() < this.#dueAt + GRACE_MS;
  }

  /**
   * Shows another poller's data until the first load ends.
   * @param {Poller<Data>} other
   */
  inherit(other) {
    this.data = other.data;
    this.error = other.error;
    this.loadedAt = other.loadedAt;
    this.#dueAt = other.#dueAt;
  }

  start() {
    this.#stopped = false;
    void this.#run();
  }

  stop() {
    this.#stopped = true;
    clearTimeout(this.#timer);
    this.#request?.abort();
    this.#request = undefined;
  }

  /** Says that the data has probably changed. Cheap enough to call for every event. */
  nudge() {
    if (this.#nudged || this.#stopped) {
      return;
    }
    this.#nudged = true;
    if (!this.#request) {
      this.#schedule();
    }
  }

  #schedule() {
    const soonest = Math.max(this.#restUntil, stopwatch());
    // A nudge must not make overdue data look current again.
    this.#dueAt = this.#nudged ? Math.min(this.#dueAt, soonest) : this.#dueAt;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#run(), this.#dueAt - stopwatch());
  }

  async #run() {
    clearTimeout(this.#timer);
    this.#request?.abort();
    const request = new AbortController();
    this.#request = request;
    this.#nudged = false;
    const timeout = setTimeout(() => request.abort(), TIMEOUT_MS);
    const outcome = await this.#load(request.signal, this.data).then(
      (data) => ({ data, error: undefined }),
      (error) => ({ data: this.data, error }),
    );
    clearTimeout(timeout);
    if (this.#request !== request) {
      return;
    }
    this.#request = undefined;
    this.data = outcome.data;
    this.error = outcome.error;
    this.#planNext();
    this.#onChange();
  }

  #planNext() {
    const now = stopwatch();
    const rest = Math.max(this.error ? 0 : this.restMs, LEAST_REST_MS);
    this.loadedAt = this.error ? this.loadedAt : now;
    this.#restUntil = now + rest;
    this.#dueAt = now + (this.error ? RETRY_MS : Math.max(this.everyMs, rest));
    this.#schedule();
  }
}
