/* exported field, queryAll, absolute, collapse, looksGenerated */

/** @typedef {{role: string, name: string, value: string, attrs: [string, string][], children: Field[], dom: number}} Field */

/**
 * A named field, in the form of a node.
 * @param {string} role
 * @param {string} name
 * @param {string} [value]
 * @param {Record<string, string | null>} [attributes] Those that are null are left out.
 * @param {Field[]} [children]
 * @returns {Field}
 */
function field(role, name, value = "", attributes = {}, children = []) {
  const attrs = /** @type {[string, string][]} */ (Object.entries(attributes).filter(([, text]) => text !== null));
  return { role, name, value, attrs, children, dom: 0 };
}

/** In shadow trees too. @param {string} selector @returns {Element[]} */
function queryAll(selector) {
  return Reflect.get(window, Symbol.for("journeys")).settling.queryAll(selector);
}

/** @param {string | null} address */
function absolute(address) {
  return URL.parse(address ?? "", document.baseURI)?.href ?? address ?? "";
}

/** @param {string | null | undefined} text */
function collapse(text) {
  return (text ?? "").replace(/\s+/g, " ").trim();
}

/** An id or a name that a framework or a build made up: `:r1:`, `_R_5b_`, `f-3f9a8b7c`. @param {string} name */
function looksGenerated(name) {
  return /:[rR]\w*:|«|(^|[-_])_[rR]_|^\$ACTION|(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{7}/.test(name);
}
