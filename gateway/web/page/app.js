import { gatewayBanners, lostBanner } from "./banners.js";
import { h, patch } from "./dom.js";
import { count, duration } from "./format.js";
import { Poller } from "./poller.js";
import { canHear, loadPulse } from "./pulse.js";
import { currentRoute, href } from "./route.js";
import { secondsSince } from "./stopwatch.js";
import { EventStream } from "./stream.js";
import { CHANGED } from "./views/actions.js";
import { alertsView } from "./views/alerts.js";
import { deviceView } from "./views/device.js";
import { devicesView } from "./views/devices.js";
import { historyView } from "./views/history.js";
import { messagesView } from "./views/messages.js";
import { overviewView } from "./views/overview.js";

/** @type {Map<string, View<any>>} */
const VIEWS = new Map(
  Object.entries({
    devices: devicesView,
    device: deviceView,
    history: historyView,
    alerts: alertsView,
    messages: messagesView,
  }),
);
const SECTIONS = {
  "": "Overview",
  devices: "Devices",
  history: "History",
  alerts: "Alerts",
  messages: "Messages",
};
const PULSE_MS = 2000;
/** A hidden tab only keeps the count in its title true. */
const HIDDEN_PULSE_MS = 30_000;
/** A search can go through every device, so the pause between two grows with the fleet. */
const REST_MS_PER_DEVICE = 0.1;
const MOST_REST_MS = 30_000;

const stream = new EventStream(takeHint);
const pulse = new Poller(loadPulse, PULSE_MS, takePulse);
let shown = routedView();
/** The figures of the latest pulse that a view's data depends on. */
let pulseSummary = "";

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
function region(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

function routedView() {
  const { name, params } = currentRoute();
  const nameless = name === "device" && !params.get("id");
  const view = nameless ? devicesView : (VIEWS.get(name) ?? overviewView);
  const poller = new Poller(view.load.bind(view, params), view.everyMs, draw);
  return { view, params, poller };
}

function pace() {
  const { view, params, poller } = shown;
  const searched = view.searches(params) ? (pulse.data?.total.devices ?? 0) : 0;
  poller.restMs = Math.min(searched * REST_MS_PER_DEVICE, MOST_REST_MS);
}

/** @param {string} type */
function takeHint(type) {
  if (type !== "update" && type !== "expire") {
    pulse.nudge();
  }
  shown.poller.nudge();
}

// New and evicted devices send no event that the lists take: there can be thousands a second.
function takePulse() {
  pace();
  const summary = JSON.stringify([
    pulse.data?.total,
    pulse.data?.stats.alerts.firing,
    !pulse.error,
  ]);
  if (summary !== pulseSummary) {
    pulseSummary = summary;
    shown.poller.nudge();
  }
  draw();
}

/**
 * @param {boolean} live
 * @param {Error | undefined} error
 * @returns {Element}
 */
function linkState(live, error) {
  if (!live) {
    return h("span.link", { class: error ? "bad" : "plain" }, error ? "Not live" : "Catching up");
  }
  const title = stream.flowing ? undefined : "The page is asking again and again, without events.";
  return h("span.link.good", { title }, stream.flowing ? "Live" : "Polling");
}

/** @returns {Element} */
function navigation() {
  const links = Object.entries(SECTIONS).map(([name, label]) => {
    const current = name === shown.view.section && "page";
    return h("a", { href: href(name), "aria-current": current }, label);
  });
  return h("nav", { "aria-label": "Views" }, links);
}

/**
 * @param {Error | undefined} error
 * @returns {string}
 */
function titlePrefix(error) {
  if (error || !pulse.data) {
    return error ? "(not live) " : "";
  }
  if (!canHear(pulse.data)) {
    return "(no broker) ";
  }
  const { problems } = pulse.data.total;
  return problems > 0 ? `(${count(problems)}) ` : "";
}

function draw() {
  const { view, params, poller } = shown;
  const error = pulse.error ?? poller.error;
  document.title = `${titlePrefix(error)}${view.title(params)} · edgestate`;
  if (document.hidden) {
    return;
  }
  const live = pulse.current && !error && (poller.current || poller.data === undefined);
  const logo = h("img", { src: "icon.svg", alt: "", width: 24, height: 24 });
  const brand = h("a.brand", { href: href("") }, logo, "edgestate");
  patch(region("top"), [brand, navigation(), linkState(live, error)]);

  const { data } = pulse;
  const age = data ? secondsSince((poller.data ? poller : pulse).loadedAt) : null;
  patch(region("banners"), error ? lostBanner(error, age) : data && gatewayBanners(data));
  if (data) {
    region("view").classList.toggle("outdated", !live);
    const scene = { pulse: data, params, live, hearing: live && canHear(data) };
    patch(region("view"), view.render(poller.data, scene));
    const uptime = live && ` · up ${duration(data.stats.uptime_s)}`;
    patch(region("bottom"), [`edgestate ${data.stats.version}`, uptime]);
  }
}

function follow() {
  if (document.hidden) {
    // Browsers allow six connections to a host, and each open stream takes one.
    stream.close();
    shown.poller.stop();
  } else {
    stream.follow(shown.view.events(shown.params));
    shown.poller.start();
  }
  draw();
}

function navigate() {
  const before = shown;
  before.poller.stop();
  shown = routedView();
  pace();
  const samePlace =
    shown.view === before.view && shown.params.get("id") === before.params.get("id");
  if (samePlace) {
    // Keeps the list from blinking while a search is typed.
    shown.poller.inherit(before.poller);
  }
  if (!samePlace || shown.params.get("cursor") !== before.params.get("cursor")) {
    scrollTo(0, 0);
    region("view").focus({ preventScroll: true });
  }
  follow();
}

function wake() {
  pulse.everyMs = document.hidden ? HIDDEN_PULSE_MS : PULSE_MS;
  pulse.start();
  follow();
}

/** @param {KeyboardEvent} event */
function focusSearch(event) {
  const plain = !event.ctrlKey && !event.metaKey && !event.altKey;
  if (event.key !== "/" || !plain || event.target instanceof HTMLInputElement) {
    return;
  }
  event.preventDefault();
  if (shown.view !== devicesView) {
    history.pushState(null, "", href("devices"));
    navigate();
  }
  document.getElementById("search")?.focus();
}

addEventListener("hashchange", navigate);
addEventListener(CHANGED, () => {
  pulse.start();
  follow();
});
addEventListener("keydown", focusSearch);
document.addEventListener("visibilitychange", wake);
setInterval(() => document.hidden || draw(), 1000);
wake();
