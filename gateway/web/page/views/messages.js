import { get } from "../api.js";
import { h } from "../dom.js";
import { ago, count, plural, visible } from "../format.js";
import { facts, row, rowList, section, wrappable } from "../parts.js";
import { ageOf } from "../pulse.js";

/**
 * @param {string} title
 * @param {Source[]} sources
 * @returns {Element}
 */
export function sourcesSection(title, sources) {
  const rows = sources.map(({ name, filters, messages, advice }) => {
    const topics = filters.map((filter) => h("code", {}, wrappable(filter)));
    const details = [
      h("div.codes", {}, topics),
      advice && h("p.warning", {}, visible(advice, 1024)),
    ];
    return row(name, visible(name), plural(messages, "message"), details);
  });
  return section(title, null, rowList("sources", rows, "No source is configured."));
}

/**
 * By topic, so that a flood on one does not keep moving the others.
 * @param {Unapplied[]} entries
 * @param {Pulse} pulse
 * @returns {Element[]}
 */
function messageRows(entries, pulse) {
  const byTopic = [...entries].sort((left, right) => left.topic.localeCompare(right.topic));
  return byTopic.map(({ at, topic, messages, cause, payload }) => {
    const times = messages > 1 && `${count(messages)} times, last `;
    return row(
      `${topic} ${cause}`,
      h("code", {}, wrappable(topic)),
      [times, ago(ageOf(at, pulse))],
      cause && h("p.cause", {}, visible(cause)),
      payload && h("pre", {}, visible(payload)),
    );
  });
}

/** @type {{list: keyof Rejects, title: string, hint: string, none: string}[]} */
const LISTS = [
  {
    list: "rejects",
    title: "Rejected",
    hint: "A source could not read these.",
    none: "No message was rejected.",
  },
  {
    list: "ignored",
    title: "Ignored",
    hint: "A source had no use for these, which is often normal.",
    none: "No message was ignored.",
  },
  {
    list: "unclaimed",
    title: "Topics that no source takes",
    hint: "A [[source]] in the configuration makes devices of these.",
    none: "Every message so far had a source.",
  },
];

/**
 * @param {Rejects} data
 * @param {Pulse} pulse
 * @returns {Element[]}
 */
function messageSections(data, pulse) {
  return LISTS.map(({ list, title, hint, none }) => {
    const rows = messageRows(data[list], pulse);
    return section(title, rows.length > 0 && h("span.note", {}, hint), rowList(list, rows, none));
  });
}

/** @type {View<Rejects>} */
export const messagesView = {
  section: "messages",
  title: () => "Messages",
  events: () => ({ types: "broker" }),
  searches: () => false,
  everyMs: 2000,
  load: (_params, signal) => get("rejects", {}, signal),
  render(data, { pulse }) {
    const { mqtt, sources } = pulse.stats;
    const counts = facts([
      ["Received", count(mqtt.received)],
      ["Applied", count(mqtt.applied)],
      ["Ignored", count(mqtt.ignored)],
      ["Rejected", count(mqtt.rejected)],
    ]);
    return [
      h("div.card.masthead", { "data-key": "messages" }, h("h1", {}, "Messages"), counts),
      data && messageSections(data, pulse),
      sourcesSection("Sources", sources),
    ];
  },
};
