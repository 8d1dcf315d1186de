const WHOLE = new Intl.NumberFormat("en");
const BRIEF = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** Controls, and spaces of no width. The joiners stay, as emoji and some scripts need them. */
const UNSEEN = /[\p{Cc}\p{Bidi_Control}\u00ad\u200b\u2060\ufeff]/gu;
/** What a cut through an emoji leaves. */
const HALF_A_PAIR = /\p{Surrogate}/gu;

/** @type {[string, number][]} */
const TIME_UNITS = [
  ["d", 86400],
  ["h", 3600],
  ["min", 60],
  ["s", 1],
];

/**
 * @param {number} number
 * @returns {string}
 */
export function count(number) {
  return WHOLE.format(number);
}

/**
 * @param {number} number
 * @param {string} noun
 * @returns {string}
 */
export function plural(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * @param {number} number
 * @returns {string}
 */
export function brief(number) {
  return number >= 100 ? count(Math.round(number)) : BRIEF.format(Number(number.toFixed(1)));
}

/**
 * @param {number} size
 * @returns {string}
 */
export function bytes(size) {
  const units = ["B", "KiB", "MiB", "GiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(size, 1)) / 10), units.length - 1);
  return `${brief(size / 1024 ** power)} ${units[power]}`;
}

/**
 * Such as "8 s", "3 min 20 s" or "14 h".
 * @param {number} seconds
 * @returns {string}
 */
export function duration(seconds) {
  const index = TIME_UNITS.findIndex(([, size]) => seconds >= size);
  if (index < 0) {
    return "0 s";
  }
  const [unit, size] = TIME_UNITS[index];
  const whole = Math.floor(seconds / size);
  const rest = Math.floor(seconds % size);
  const finer = TIME_UNITS[index + 1];
  if (whole >= 10 || !finer || rest < finer[1]) {
    return `${whole} ${unit}`;
  }
  return `${whole} ${unit} ${Math.floor(rest / finer[1])} ${finer[0]}`;
}

/**
 * @param {number} seconds
 * @returns {string}
 */
export function ago(seconds) {
  return seconds < 1 ? "just now" : `${duration(seconds)} ago`;
}

/**
 * A timeout, which may be under a second.
 * @param {number} seconds
 * @returns {string}
 */
export function period(seconds) {
  return seconds < 1 ? `${Math.round(seconds * 1000)} ms` : duration(Math.round(seconds));
}

/**
 * Rounded down, so that only the whole is 100%.
 * @param {number} share From 0 to 1.
 * @returns {string}
 */
export function percent(share) {
  return `${Math.floor(Math.round(share * 1e6) / 100) / 100}%`;
}

/**
 * One of the gateway's times, in the browser's time zone.
 * @param {string | number} time
 * @returns {string}
 */
export function date(time) {
  return DATE.format(new Date(time));
}

/**
 * Text from a device, with the characters that would hide or reorder other text spelt out.
 * Long text loses its middle, because names often differ only at the end.
 * @param {string} text
 * @param {number} [most] Characters to keep.
 * @returns {string}
 */
export function visible(text, most = 400) {
  const half = Math.floor(most / 2);
  const kept = text.length > most ? `${text.slice(0, half)}…${text.slice(-half)}` : text;
  return kept.replace(HALF_A_PAIR, "").replace(UNSEEN, (character) => {
    return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });
}

/**
 * A value with its type in sight: text has quotes.
 * @param {unknown} value
 * @returns {string}
 */
export function json(value) {
  if (Array.isArray(value)) {
    return `[${value.map(json).join(", ")}]`;
  }
  if (value && typeof value === "object") {
    const members = Object.entries(value).map(([key, item]) => `${json(key)}: ${json(item)}`);
    return `{${members.join(", ")}}`;
  }
  return typeof value === "string" ? JSON.stringify(value) : String(value);
}

/**
 * A reading's value. A number is never rounded or cut.
 * @param {unknown} value
 * @param {number} [most] Characters to keep.
 * @returns {string}
 */
export function valueText(value, most) {
  if (typeof value === "number") {
    return String(value);
  }
  return visible(typeof value === "string" && value.trim() !== "" ? value : json(value), most);
}
