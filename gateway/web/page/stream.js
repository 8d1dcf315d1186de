import { apiUrl } from "./api.js";

const CHANGES = ["update", "expire", "status", "remove", "bridge", "broker", "reset"];
/** The gateway sends a heartbeat every 5 s. */
const SILENCE_MS = 12_000;
const RETRY_MS = 2000;

/** The gateway's server-sent events, used as hints that something is worth reading again. */
export class EventStream {
  /** Whether events are getting through. A proxy that buffers them keeps this false. */
  flowing = false;

  #onHint;
  #timer = 0;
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
      source.addEventListener(type, () => this.#onHint(type));
    }
    // What happened while there was no stream is not replayed.
    source.addEventListener("open", () => this.#onHint("open"));
    source.addEventListener("heartbeat", () => {
      this.flowing = true;
      this.#expectHeartbeat();
    });
    source.addEventListener("error", () => this.#fail());
    this.#expectHeartbeat();
  }

  #expectHeartbeat() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#fail(), SILENCE_MS);
  }

  // EventSource gives up for good on a proxy's 502, and never notices a dead link.
  #fail() {
    this.#disconnect();
    this.flowing = false;
    this.#timer = setTimeout(() => this.#connect(), RETRY_MS);
    this.#onHint("error");
  }
}
