// What a person can say about a device. Each action is one change of its registry entry.

import { ApiError, fitsInPath, get, nullIfNotFound, refusalText, send } from "../api.js";
import { h } from "../dom.js";
import { visible } from "../format.js";

/** @typedef {{entry: RegistryEntry, access: Access}} Controls */

/** Sent to the window when an action has ended, so that the page loads again. */
export const CHANGED = "edgestate-changed";

const MUTES = [
  ["1h", "1 hour"],
  ["1d", "1 day"],
  ["7d", "1 week"],
  ["forever", "Until unmuted"],
];
/** @type {["name" | "area" | "ttl", string, string][]} */
const FIELDS = [
  ["name", "Name", "Such as Chest freezer"],
  ["area", "Area", "Such as Cellar"],
  ["ttl", "Timeout", "Such as 15m, 2h or auto"],
];

/** The token that was typed in. It is never stored, so it goes with the page. */
let token = "";
/** How the latest action ended. */
let outcome = { id: "", text: "", failed: false };

// On a later visit, "Muted" may no longer be true.
addEventListener("hashchange", () => {
  outcome = { id: "", text: "", failed: false };
});

/** @param {string} id */
const entryPath = (id) => `registry/${encodeURIComponent(id)}`;

/**
 * @param {string} id
 * @param {AbortSignal} signal
 * @returns {Promise<Controls>}
 */
export async function loadControls(id, signal) {
  const [entry, access] = await Promise.all([
    fitsInPath(id) ? get(entryPath(id), {}, signal).catch(nullIfNotFound).catch(refusalText) : null,
    get("access", {}, signal),
  ]);
  return { entry: typeof entry === "string" ? {} : (entry ?? {}), access };
}

/**
 * @param {string} id
 * @param {Promise<string>} work Gives what to tell the user.
 */
async function report(id, work) {
  try {
    outcome = { id, text: await work, failed: false };
  } catch (error) {
    const text =
      error instanceof ApiError ? error.message : "no answer came, so it may not be saved";
    outcome = { id, text: `That failed: ${visible(text)}.`, failed: true };
  }
  dispatchEvent(new Event(CHANGED));
}

/**
 * @param {string} id
 * @param {object} changes
 * @param {string} done
 */
function change(id, changes, done) {
  const work = send("PATCH", entryPath(id), token, changes).then(() => done);
  void report(id, work);
}

/**
 * @param {string} typed
 * @returns {Promise<string>}
 */
async function signIn(typed) {
  /** @type {Access} */
  const access = await send("GET", "access", typed);
  if (!access.may_change) {
    throw new ApiError(403, "that is not the token for changes");
  }
  token = typed;
  return "You can make changes until you reload or close the page.";
}

/**
 * @param {string} name
 * @param {(inputs: HTMLInputElement[]) => void} submit
 * @param {Child[]} content
 * @returns {Element}
 */
function form(name, submit, ...content) {
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    submit([.../** @type {Element} */ (event.target).querySelectorAll("input")]);
  };
  return h("form", { "data-key": name, onsubmit }, content);
}

/**
 * @param {string} title
 * @param {Child[]} content
 * @returns {Element}
 */
function drawer(title, ...content) {
  const summary = h("summary.button", {}, title);
  return h("details", { name: "action", "data-key": title }, summary, h("div.drawer", {}, content));
}

/**
 * @param {string} id
 * @param {Access} access
 * @returns {Child}
 */
function readerNote(id, access) {
  if (!access.has_token) {
    const why =
      "You can only read here. To mute, rename or retire a device, set token under [http] in the configuration.";
    return h("p.note.reader", {}, why);
  }
  const input = h("input", { type: "password", required: true, autocomplete: "current-password" });
  return [
    h("p.note.reader", {}, "You can only read here. Changes need the gateway's http.token."),
    drawer(
      "Enter the token",
      form(
        "token",
        ([{ value }]) => report(id, signIn(value.trim())),
        h("label", {}, "Token", input),
        h("button.button", {}, "Sign in"),
      ),
    ),
  ];
}

/**
 * @param {string} id
 * @param {RegistryEntry} entry
 * @returns {Element}
 */
function settingsForm(id, entry) {
  const labels = FIELDS.map(([name, label, placeholder]) => {
    return h(
      "label",
      {},
      label,
      h("input", { name, placeholder, value: entry[name] ?? "", autocomplete: "off" }),
    );
  });
  /** @param {HTMLInputElement[]} inputs */
  const save = (inputs) => {
    // Only what was edited is sent, so that nobody else's change is undone.
    const edited = inputs.filter(({ value, defaultValue }) => value !== defaultValue);
    const changes = edited.map(({ name, value }) => [name, value.trim() || null]);
    change(id, Object.fromEntries(changes), "Saved.");
  };
  const hint = h("p.note", {}, "An empty box leaves it to the device and the configuration.");
  return form("settings", save, labels, h("button.button", {}, "Save"), hint);
}

/**
 * @param {string} id
 * @param {Device | null} device
 * @param {RegistryEntry} entry
 * @returns {Child}
 */
function editorControls(id, device, entry) {
  /** @type {(label: string, changes: object, done: string) => Element} */
  const button = (label, changes, done) => {
    const onclick = () => change(id, changes, done);
    return h("button.button", { type: "button", "data-key": label, onclick }, label);
  };
  const watch = entry.watch
    ? button("Stop watching", { watch: null }, "No longer watched.")
    : button(
        "Watch",
        { watch: true },
        "Watched: it stays listed, and is a problem if it goes missing.",
      );
  if (!device) {
    return entry.retired
      ? button("Undo retiring", { retired: null }, "It will be listed when it is next heard of.")
      : watch;
  }
  const mutes = MUTES.map(([mute, label]) =>
    button(label, { mute }, "Muted: it is no problem, and raises no alert."),
  );
  return [
    device.muted_until ? button("Unmute", { mute: null }, "Unmuted.") : drawer("Mute", mutes),
    drawer("Edit", settingsForm(id, entry)),
    watch,
    drawer(
      "Retire",
      h(
        "p",
        {},
        "This removes the device and its readings. It comes back only if it reports again.",
      ),
      button("Retire this device", { retired: true }, "Retired."),
    ),
  ];
}

/**
 * @param {string} id
 * @param {Device | null} device
 * @param {Controls} controls
 * @returns {Child}
 */
export function actions(id, device, { entry, access }) {
  if (!fitsInPath(id)) {
    return h("p.note", {}, "A browser cannot send this id, so change it with the command line.");
  }
  const controls =
    access.may_change || token ? editorControls(id, device, entry) : readerNote(id, access);
  const status = { role: "status", class: outcome.failed && "cause", "data-key": "outcome" };
  return [
    h("div.actions", { "data-key": "actions" }, controls),
    h("p.outcome", status, outcome.id === id && outcome.text),
  ];
}
