import { apiUrl } from "./api.js";

const CHANGES = ["update", "expire", "status", "remove", "bridge", "broker", "reset"];
/** The gateway sends a heartbeat every 5 s. */
const SILENCE_MS = 12_000;
const RETRY_MS = 2000;
/** Past this many between two heartbeats, events cost more than polling does, and tell no more. */
const FLOOD_EVENTS = 2000;
const FLOOD_PAUSE_MS = 30_000;

/** The gateway's server-sent events, used as hints that something is worth reading again. */
export class EventStream {
  /** Whether events are getting through. A proxy that buffers them keeps this false. */
  flowing = false;

  #onHint;
  #timer = 0;
  #sinceHeartbeat = 0;
  #url = "";
  /** @type {EventSource | undefined} */
  #source;

  /** @param {(type: string) => void} onHint Also gets "open" and "error". */
  constructor(onHint) {
    this.#onHint = onHint;
  }

  /** @param {Record<string, string>} query */
  follow(query) {
    const url = apiUrl("events", query).href;
    if (url !== this.#url) {
      this.#url = url;
      this.#connect();
    }
  }

  close() {
    this.#disconnect();
    this.#url = "";
  }

  #disconnect() {
    clearTimeout(this.#timer);
    this.#source?.close();
  }

  #connect() {
    this.#disconnect();
    const source = new EventSource(this.#url);
    this.#source = source;
    for (const type of CHANGES) {
      source.addEventListener(type, () => this.#take(type));
    }
    // What happened while there was no stream is not replayed.
    source.addEventListener("open", () => this.#onHint("open"));
    source.addEventListener("heartbeat", () => {
      this.flowing = true;
      this.#sinceHeartbeat = 0;
      this.#expectHeartbeat();
    });
    source.addEventListener("error", () => this.#pause(RETRY_MS));
    this.#expectHeartbeat();
  }

  /** @param {string} type */
  #take(type) {
    this.#sinceHeartbeat += 1;
    if (this.#sinceHeartbeat > FLOOD_EVENTS) {
      this.#pause(FLOOD_PAUSE_MS);
    } else {
      this.#onHint(type);
    }
  }

  #expectHeartbeat() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#pause(RETRY_MS), SILENCE_MS);
  }

  /**
   * EventSource gives up for good on a proxy's 502, and never notices a dead link.
   * @param {number} milliseconds
   */
  #pause(milliseconds) {
    this.#disconnect();
    this.flowing = false;
    this.#timer = setTimeout(() => this.#connect(), milliseconds);
    this.#onHint("error");
  }
}
