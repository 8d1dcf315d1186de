import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import { Service, findProgram, freePort, waitFor } from "./processes.js";

export const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
export const PROGRAM = process.env.EDGESTATE ?? path.join(ROOT, "build/edgestate");

/** A real Mosquitto and a real gateway, on loopback ports, in a folder of their own. */
export class Site {
  /** @type {Service[]} */
  #services = [];
  token = "";

  /**
   * @param {string} folder
   * @param {number} brokerPort
   * @param {number} port
   */
  constructor(folder, brokerPort, port) {
    this.folder = folder;
    this.port = port;
    this.url = `http://127.0.0.1:${port}/`;
    this.brokerUrl = `mqtt://127.0.0.1:${brokerPort}`;
    this.broker = this.add([findProgram("mosquitto"), "-p", String(brokerPort)], brokerPort);
    const files = ["--config", `${folder}/edgestate.toml`, "--db", `${folder}/edgestate.db`];
    const addresses = ["--broker", this.brokerUrl, "--listen", `127.0.0.1:${port}`];
    this.gateway = this.add([PROGRAM, ...files, ...addresses], port);
  }

  /** @returns {Promise<Site>} */
  static async create() {
    const folder = await mkdtemp(path.join(os.tmpdir(), "edgestate-page-"));
    return new Site(folder, await freePort(), await freePort());
  }

  /**
   * A service that stops when the site closes.
   * @param {string[]} command
   * @param {number} [port]
   * @returns {Service}
   */
  add(command, port) {
    const service = new Service(command, port);
    this.#services.unshift(service);
    return service;
  }

  /** @param {string} config */
  async start(config) {
    await writeFile(`${this.folder}/edgestate.toml`, config);
    await this.broker.start();
    await this.gateway.start();
    await waitFor(async () => (await this.request("GET", "healthz")).ok, "a healthy gateway");
  }

  async close() {
    for (const service of this.#services) {
      await service.stop();
    }
    await rm(this.folder, { recursive: true });
    assert.doesNotMatch(this.gateway.log, /Sanitizer|runtime error/);
  }

  /**
   * @param {string} method
   * @param {string} route
   * @param {unknown} [body]
   * @returns {Promise<{ok: boolean, json: any}>}
   */
  async request(method, route, body) {
    const headers = { Connection: "close", Authorization: `Bearer ${this.token}` };
    const reply = await fetch(this.url + route, { method, headers, body: JSON.stringify(body) });
    const text = await reply.text();
    return { ok: reply.ok, json: text && JSON.parse(text) };
  }

  /** @returns {Promise<any>} */
  async stats() {
    return (await this.request("GET", "api/v1/stats")).json;
  }

  /**
   * Sets readings over HTTP, which is quicker than a publisher for each.
   * @param {string} id
   * @param {object} fields
   */
  async patch(id, fields) {
    const reply = await this.request("PATCH", `api/v1/devices/${encodeURIComponent(id)}`, fields);
    assert.ok(reply.ok, reply.json.detail);
  }

  /**
   * @param {string} id
   * @param {object} changes To its entry in the registry.
   */
  async register(id, changes) {
    const reply = await this.request("PATCH", `api/v1/registry/${encodeURIComponent(id)}`, changes);
    assert.ok(reply.ok, reply.json.detail);
  }

  /**
   * @param {string} id
   * @returns {Promise<any>}
   */
  async device(id) {
    return (await this.request("GET", `api/v1/devices/${encodeURIComponent(id)}`)).json;
  }

  /**
   * Publishes, and waits until the gateway has dealt with the message.
   * @param {string} topic
   * @param {string | object} payload
   */
  async publish(topic, payload) {
    await this.publishMany(topic, [payload]);
  }

  /**
   * @param {string} topic
   * @param {(string | object)[]} payloads One line each, and no more than the broker will queue.
   */
  async publishMany(topic, payloads) {
    const expected = (await this.#receivedLive()) + payloads.length;
    const lines = payloads.map((each) => (typeof each === "string" ? each : JSON.stringify(each)));
    const address = ["-h", "127.0.0.1", "-p", String(this.broker.port)];
    const publisher = promisify(execFile)("mosquitto_pub", [
      ...address,
      "-q",
      "1",
      "-t",
      topic,
      "-l",
    ]);
    publisher.child.stdin?.end(`${lines.join("\n")}\n`);
    await publisher;
    await waitFor(async () => (await this.#receivedLive()) >= expected, `${topic} to arrive`);
  }

  /**
   * Without the replay of retained messages, which may still be arriving after a start.
   * @returns {Promise<number>}
   */
  async #receivedLive() {
    const { mqtt } = await this.stats();
    return mqtt.received - mqtt.replayed;
  }
}
