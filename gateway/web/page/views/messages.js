import { get } from "../api.js";
import { h } from "../dom.js";
import { ago, count, visible } from "../format.js";
import { emptyNote, facts, section, table } from "../parts.js";
import { ageOf } from "../pulse.js";

/**
 * @template {{at: string}} Entry
 * @param {Entry[]} entries
 * @returns {Entry[]}
 */
function newestFirst(entries) {
  return [...entries].sort((left, right) => Date.parse(right.at) - Date.parse(left.at));
}

/**
 * @param {string} title
 * @param {Source[]} sources
 * @returns {Element}
 */
export function sourcesTable(title, sources) {
  const rows = sources.map(({ name, filters, messages, advice }) => {
    const topics = filters.map((filter) => h("code", {}, visible(filter)));
    return h(
      "tr",
      {},
      h("th", { scope: "row" }, visible(name)),
      h(
        "td.topics",
        {},
        h("div.codes", {}, topics),
        advice && h("p.note.warning", {}, visible(advice)),
      ),
      h("td.number", {}, count(messages)),
    );
  });
  return section(title, null, table("sources", ["Source", "Topics", "Messages"], rows));
}

/**
 * @param {Rejects} data
 * @param {Pulse} pulse
 * @returns {Element}
 */
function rejectedSection({ rejects }, pulse) {
  const rows = newestFirst(rejects).map(({ at, topic, cause, payload }) => {
    return h(
      "li",
      { "data-key": `${at} ${topic}` },
      h("code.topic", {}, visible(topic)),
      h("span.when", {}, ago(ageOf(at, pulse))),
      h("p.cause", {}, visible(cause)),
      payload && h("pre", {}, visible(payload)),
    );
  });
  const list = h("ul.card.rejects", {}, rows);
  return section("Rejected", null, rows.length ? list : emptyNote("No message was rejected."));
}

/**
 * @param {Rejects} data
 * @param {Pulse} pulse
 * @returns {Element}
 */
function unclaimedSection({ unclaimed }, pulse) {
  const byTopic = [...unclaimed].sort((left, right) => left.topic.localeCompare(right.topic));
  const rows = byTopic.map(({ at, topic, messages }) => {
    return h(
      "tr",
      { "data-key": topic },
      h("td", {}, h("code.topic", {}, visible(topic))),
      h("td.when", {}, ago(ageOf(at, pulse))),
      h("td.number", {}, count(messages)),
    );
  });
  const hint = h("span.note", {}, "A [[source]] in the configuration makes devices of these.");
  const list = table("unclaimed", ["Topic", "Latest", "Messages"], rows);
  const none = emptyNote("Every message so far had a source.");
  return section("Topics that no source takes", rows.length > 0 && hint, rows.length ? list : none);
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
      data && [rejectedSection(data, pulse), unclaimedSection(data, pulse)],
      sourcesTable("Sources", sources),
    ];
  },
};
