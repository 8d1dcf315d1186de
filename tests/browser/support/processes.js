import { execFileSync, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import net from "node:net";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

/** Long enough for a sanitizer on a loaded machine. Only a failing test waits it out. */
export const TIMEOUT_MS = 60_000;

/**
 * Waits until `condition` gives a true value.
 * @param {() => unknown} condition
 * @param {string} what
 */
export async function waitFor(condition, what) {
  const deadline = performance.now() + TIMEOUT_MS;
  while (!(await condition())) {
    if (performance.now() > deadline) {
      throw new Error(`gave up waiting for ${what}`);
    }
    await sleep(50);
  }
}

/**
 * @param {string} name
 * @returns {string}
 */
export function findProgram(name) {
  const folders = [...(process.env.PATH ?? "").split(path.delimiter), "/usr/sbin"];
  const found = folders.map((folder) => path.join(folder, name)).find(existsSync);
  if (!found) {
    throw new Error(`${name} is not installed`);
  }
  return found;
}

/**
 * What LD_PRELOAD needs to move a process's date and leave its timers alone.
 * @param {string} folder Takes a small library.
 * @returns {string}
 */
export function faketimeLibraries(folder) {
  const source = fileURLToPath(new URL("../../integration/support/real_timers.c", import.meta.url));
  const realTimers = path.join(folder, "real_timers.so");
  execFileSync("cc", ["-shared", "-fPIC", "-o", realTimers, source]);
  return `${realTimers}:${findLibrary("faketime/libfaketimeMT.so.1")}`;
}

/**
 * @param {string} name Its path within the architecture's folder of /usr/lib.
 * @returns {string}
 */
export function findLibrary(name) {
  const found = readdirSync("/usr/lib")
    .map((folder) => `/usr/lib/${folder}/${name}`)
    .find(existsSync);
  if (!found) {
    throw new Error(`${name} is not installed`);
  }
  return found;
}

/**
 * From below the ranges of the integration tests and of outgoing connections, so that nothing takes
 * it while a server restarts.
 * @returns {Promise<number>}
 */
export async function freePort() {
  const port = randomInt(7000, 12_000);
  const server = net.createServer().listen(port, "127.0.0.1");
  try {
    await once(server, "listening");
  } catch {
    return freePort();
  }
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/**
 * @param {number} port
 * @returns {Promise<boolean>}
 */
async function isListening(port) {
  const socket = net.connect(port, "127.0.0.1");
  const connected = await once(socket, "connect").then(
    () => true,
    () => false,
  );
  socket.destroy();
  return connected;
}

/** A program that runs until it is stopped, and can be started again. */
export class Service {
  log = "";
  /** @type {Record<string, string>} Added to its environment. */
  env = {};
  /** @type {import("node:child_process").ChildProcess | undefined} */
  process;

  /**
   * @param {string[]} command
   * @param {number} [port] Where it listens once it has started.
   */
  constructor(command, port) {
    this.command = command;
    this.port = port;
  }

  async start() {
    const [program, ...args] = this.command;
    const settings = Object.entries(process.env).filter(([name]) => !name.startsWith("EDGESTATE"));
    const child = spawn(program, args, { env: { ...Object.fromEntries(settings), ...this.env } });
    this.process = child;
    for (const output of [child.stdout, child.stderr]) {
      output.on("data", (text) => (this.log += text));
    }
    await once(child, "spawn");
    await waitFor(() => {
      if (child.exitCode !== null) {
        throw new Error(`${program} exited:\n${this.log}`);
      }
      return !this.port || isListening(this.port);
    }, program);
  }

  /** @param {NodeJS.Signals} [signal] */
  async stop(signal = "SIGTERM") {
    const child = this.process;
    if (child?.pid && child.exitCode === null && child.signalCode === null) {
      child.kill(signal);
      child.kill("SIGCONT");
      await once(child, "exit");
    }
  }
}
