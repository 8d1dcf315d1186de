// Views build a whole new tree on each draw, and `patch` carries the differences into the page, so
// focus, selection and scrolling survive. Strings only ever become text nodes or attribute values.

/** @typedef {Record<string, string | number | boolean | undefined | EventListener>} Attributes */

const SVG = "http://www.w3.org/2000/svg";

/**
 * @param {Child} child
 * @returns {Node[]}
 */
function toNodes(child) {
  if (Array.isArray(child)) {
    return child.flatMap(toNodes);
  }
  if (!child) {
    return [];
  }
  return [typeof child === "string" ? new Text(child) : child];
}

/**
 * @param {Element} element
 * @param {Attributes} attributes
 * @param {Child} children
 * @returns {Element}
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      element.addEventListener(name.replace(/^on/, ""), value);
    } else if (value !== false && value !== undefined) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  element.append(...toNodes(children));
  return element;
}

/**
 * An HTML element. A `data-key` attribute lets `patch` follow it among its siblings. An element
 * keeps the listeners of its first draw, so they must not depend on that draw's data.
 * @param {string} selector A tag with any classes, such as "p.note.wide".
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 * @returns {Element}
 */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = fill(document.createElement(tag), attributes, children);
  element.classList.add(...classes);
  return element;
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 * @returns {Element}
 */
export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS(SVG, tag), attributes, children);
}

/**
 * @param {Node} node
 * @returns {string}
 */
function keyOf(node) {
  const key = node instanceof Element ? node.getAttribute("data-key") : null;
  return `${node.nodeName} ${key}`;
}

/**
 * @param {Element} shown
 * @param {Element} wanted
 */
function patchAttributes(shown, wanted) {
  for (const name of shown.getAttributeNames()) {
    // Whether a <details> is open is the user's choice.
    if (!wanted.hasAttribute(name) && name !== "open") {
      shown.removeAttribute(name);
    }
  }
  for (const { name, value } of wanted.attributes) {
    if (shown.getAttribute(name) !== value) {
      shown.setAttribute(name, value);
    }
  }
}

/**
 * The value that a control was drawn with, whatever the user has entered since.
 * @param {Element} element
 * @returns {string | undefined}
 */
function drawnValue(element) {
  if (element instanceof HTMLSelectElement) {
    return [...element.options].find((option) => option.defaultSelected)?.value;
  }
  return element instanceof HTMLInputElement ? element.defaultValue : undefined;
}

/**
 * @param {Node} shown
 * @param {Node} wanted
 */
function patchNode(shown, wanted) {
  if (!(shown instanceof Element && wanted instanceof Element)) {
    if (shown.nodeValue !== wanted.nodeValue) {
      shown.nodeValue = wanted.nodeValue;
    }
    return;
  }
  const value = drawnValue(wanted);
  const changed = value !== drawnValue(shown);
  patchAttributes(shown, wanted);
  patch(shown, [...wanted.childNodes]);
  // What the user enters stays until the value behind it changes, as it does on going back.
  const control = /** @type {HTMLInputElement} */ (shown);
  if (changed && value !== undefined && control.value !== value) {
    control.value = value;
  }
}

/**
 * Makes the parent's children look like `content`.
 * @param {Element} parent
 * @param {Child} content
 */
export function patch(parent, content) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const node of [...parent.childNodes].reverse()) {
    const alike = spare.get(keyOf(node)) ?? [];
    alike.push(node);
    spare.set(keyOf(node), alike);
  }
  const nodes = toNodes(content).map((wanted) => {
    const shown = spare.get(keyOf(wanted))?.pop();
    if (shown) {
      patchNode(shown, wanted);
    }
    return shown ?? wanted;
  });
  for (const node of [...spare.values()].flat()) {
    node.remove();
  }
  let place = parent.firstChild;
  for (const node of nodes) {
    if (node === place) {
      place = place.nextSibling;
    } else {
      parent.insertBefore(node, place);
    }
  }
}
