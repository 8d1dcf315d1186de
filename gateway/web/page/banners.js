import { ApiError } from "./api.js";
import { ago, duration, visible } from "./format.js";
import { banner } from "./parts.js";
import { ageOf } from "./pulse.js";

/**
 * @param {Error} error
 * @param {number | null} age Seconds since the data on show was read, if there is any.
 * @returns {Element}
 */
export function lostBanner(error, age) {
  if (error instanceof ApiError && error.status < 500) {
    const advice = error.status === 401 ? "Reload the page to sign in." : visible(error.message);
    return banner("bad", "The gateway refused a request", advice);
  }
  const detail = [
    age !== null && "What you see is out of date. ",
    "The page keeps trying.",
    error instanceof ApiError && ` (${visible(error.message)})`,
  ];
  const lastRead = age !== null && `last read ${ago(age)}`;
  return banner("bad", "No contact with the gateway", detail, lastRead);
}

/**
 * @param {Pulse} pulse
 * @returns {Element}
 */
function brokerBanner(pulse) {
  const { broker, problem, since } = pulse.stats.mqtt;
  const detail = visible(problem ?? `connecting to ${broker}`);
  const lasted = since && `for ${duration(ageOf(since, pulse))}`;
  return banner("bad", "The gateway has no broker", detail, lasted);
}

/**
 * The gateway's own troubles, which matter in every view.
 * @param {Pulse} pulse
 * @returns {Child}
 */
export function gatewayBanners(pulse) {
  const { mqtt, snapshot, mirror, clock, alerts } = pulse.stats;
  const failing = alerts.targets.find((target) => target.error);
  // While connected, the link's problem names what the broker refuses or drops and says what to do.
  const refusal = mqtt.connected && mqtt.problem;
  return [
    !mqtt.connected && brokerBanner(pulse),
    refusal && banner("bad", "Some messages do not get through", visible(refusal)),
    snapshot.error && banner("bad", "Snapshots are failing", visible(snapshot.error)),
    mirror?.error && banner("warn", "The mirror is not being updated", visible(mirror.error)),
    failing &&
      banner(
        "warn",
        "Notifications are not getting through",
        visible(`${failing.name}: ${failing.error}`),
      ),
    clock.awaiting &&
      banner(
        "plain",
        "Waiting for the clock to be set",
        "Readings from before the reboot count as stale until their age is known.",
      ),
  ];
}
