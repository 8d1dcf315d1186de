import { h } from "../dom.js";
import { plural } from "../format.js";
import { wrappable } from "../parts.js";
import { href } from "../route.js";
import { sourcesSection } from "./messages.js";

/**
 * @param {string} word
 * @returns {string}
 */
function shellWord(word) {
  return /^[\w./:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * How Mosquitto's clients reach the broker, and what the user may have to add.
 * @param {string} url
 * @returns {{flags: string[], caveats: string[]}}
 */
function connection(url) {
  const address = /^(\w+):\/\/(?:[^/]*@)?\[?([^/]*?)\]?(?::(\d+))?(?:\/|$)/.exec(url);
  const [, scheme = "", host = "localhost", port] = address ?? [];
  const login = "If the broker needs a login, add -u USER -P PASSWORD.";
  if (/^wss?$/i.test(scheme)) {
    const plain =
      "The gateway uses WebSockets, which this command may not speak. " +
      "If the broker's plain MQTT port is not 1883, add -p PORT.";
    return { flags: ["-h", host], caveats: [plain, login] };
  }
  if (/^(mqtts|ssl|tls)$/i.test(scheme)) {
    const authority =
      "For a private authority, add --cafile FILE; for a client certificate, --cert FILE --key FILE.";
    const flags = ["-h", host, "-p", port ?? "8883", "--capath", "/etc/ssl/certs"];
    return { flags, caveats: [authority, login] };
  }
  return { flags: ["-h", host, "-p", port ?? "1883"], caveats: [login] };
}

/**
 * A command that makes a device appear, if the gateway takes a layout whose payload is known.
 * @param {Stats} stats
 * @returns {string}
 */
function lineToTry({ sources, mqtt }) {
  const source = sources.find(({ preset }) => preset === "native");
  const target = connection(mqtt.broker).flags;
  if (!source) {
    return ["mosquitto_sub", ...target, "-v", "-t", "#"].map(shellWord).join(" ");
  }
  const base = source.filters[0].replace(/\/[+#].*/, "");
  const message = ["-t", `${base}/greenhouse/north/state`, "-m", '{"temperature": 21.5}'];
  return ["mosquitto_pub", ...target, ...message].map(shellWord).join(" ");
}

/**
 * What to do when there are no devices.
 * @param {Stats} stats
 * @returns {Child}
 */
export function welcome(stats) {
  const line = lineToTry(stats);
  const purpose = line.startsWith("mosquitto_pub")
    ? "Send a reading from the gateway's machine, and it appears here at once:"
    : "To see what your devices publish, run this on the gateway's machine:";
  const unused = stats.mqtt.ignored + stats.mqtt.rejected;
  const hint = h("a", { href: href("messages") }, `${plural(unused, "message")} made no device.`);
  return [
    h(
      "div.card.welcome",
      { "data-key": "welcome" },
      h("h1", {}, "No devices yet"),
      h("p", {}, purpose),
      h("pre", { tabindex: 0 }, wrappable(line)),
      connection(stats.mqtt.broker).caveats.map((caveat) => h("p.why", {}, caveat)),
      unused > 0 && hint,
    ),
    sourcesSection("Listening on", stats.sources),
  ];
}
