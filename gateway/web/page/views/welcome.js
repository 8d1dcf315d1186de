import { h } from "../dom.js";
import { plural, visible } from "../format.js";
import { href } from "../route.js";
import { sourcesTable } from "./messages.js";

/**
 * @param {string} word
 * @returns {string}
 */
function shellWord(word) {
  return /^[\w./:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * A command that makes a device appear, if the gateway takes a layout whose payload is known.
 * @param {Stats} stats
 * @returns {string}
 */
function lineToTry({ sources, mqtt }) {
  const source = sources.find(({ preset }) => preset === "native");
  const address = /^(\w+):\/\/\[?([^/]*?)\]?(?::(\d+))?(?:\/|$)/.exec(mqtt.broker);
  const target = address ? ["-h", address[2], ...(address[3] ? ["-p", address[3]] : [])] : [];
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
      h("pre", { tabindex: 0 }, visible(line)),
      unused > 0 && h("p", {}, hint),
    ),
    sourcesTable("Listening on", stats.sources),
  ];
}
