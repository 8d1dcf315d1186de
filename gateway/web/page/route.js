// The address holds the whole view, as in "#/devices?status=silent".

/** @typedef {Record<string, string | null | undefined>} Params */

/** @returns {{name: string, params: URLSearchParams}} */
export function currentRoute() {
  const [name, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  return { name, params: new URLSearchParams(query.join("?")) };
}

/**
 * @param {string} name
 * @param {Params} [params] Empty ones are left out.
 * @returns {string}
 */
export function href(name, params = {}) {
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries(params)) {
    if (value) {
      query.set(key, value);
    }
  }
  const text = query.toString().replaceAll("%2F", "/").replaceAll("%2C", ",");
  return text ? `#/${name}?${text}` : `#/${name}`;
}

/**
 * The present address with some parameters changed.
 * @param {Params} changes
 * @returns {string}
 */
export function hrefWith(changes) {
  const { name, params } = currentRoute();
  return href(name, { ...Object.fromEntries(params), ...changes });
}

/**
 * Changes parameters with no new step in the browser's history. The view follows before the next
 * key can be pressed, which it would not with `location.replace`.
 * @param {Params} changes
 */
export function replaceParams(changes) {
  history.replaceState(null, "", hrefWith(changes));
  dispatchEvent(new HashChangeEvent("hashchange"));
}
