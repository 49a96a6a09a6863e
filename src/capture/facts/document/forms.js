/* exported readForms */
/* global field, queryAll, absolute, collapse, looksGenerated */

const CONSTRAINTS = ["required", "multiple", "min", "max", "step", "minlength", "maxlength", "pattern", "accept", "autocomplete"];
// These belong to one visit or one build, and may be secret.
const TOKEN_NAME =
  /[cx]srf|token|nonce|viewstate|eventvalidation|build|sig(nature)?$|hash|timestamp|time$|sess(ion|key|id)|form_?key|captcha|state$/i;

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement | HTMLButtonElement} Control */

/** Where each form goes, and what it would send there. Controls that are in no form come last. */
function readForms() {
  /** @type {Map<Element | null, Field[]>} */
  const controlsOf = new Map(queryAll("form").map((form) => [form, []]));
  controlsOf.set(null, []);
  for (const control of /** @type {Control[]} */ (queryAll("input, select, textarea, button"))) {
    controlsOf.get(control.form)?.push(...describeControl(control));
  }
  return [...controlsOf].flatMap(([form, controls]) => (form ? [describeForm(form, controls)] : controls));
}

/** @param {Element} form @param {Field[]} controls */
function describeForm(form, controls) {
  // A control named `action` or `getAttribute` hides the form's own property.
  const attribute = (/** @type {string} */ name) => Element.prototype.getAttribute.call(form, name);
  const name = collapse(attribute("aria-label") ?? attribute("name"));
  const method = attribute("method")?.toLowerCase() || "get";
  const encoding = attribute("enctype")?.toLowerCase().replace("application/x-www-form-urlencoded", "");
  const attributes = {
    action: destination(attribute("action")),
    method,
    enctype: encoding || null,
    target: attribute("target"),
    novalidate: attribute("novalidate") === null ? null : "true",
  };
  return field("form", looksGenerated(name) ? "" : name, "", attributes, controls);
}

/** A form that names its own page goes where one that names nothing does. @param {string | null} action */
function destination(action) {
  const url = absolute(action).split("#")[0];
  return !action || url === location.href.split("#")[0] ? null : url;
}

/** @param {Control} control @returns {Field[]} */
function describeControl(control) {
  /** @type {Record<string, string | null>} */
  const attributes = { type: control.type };
  for (const name of CONSTRAINTS) attributes[name] = control.hasAttribute(name) ? control.getAttribute(name) || "true" : null;
  attributes.action = destination(control.getAttribute("formaction"));
  attributes.method = control.getAttribute("formmethod");

  // Outside a form, such a name only groups the switches of a widget, and generators make it up.
  const isSwitch = !control.form && ["checkbox", "radio"].includes(control.type);
  const isSent = control.name !== "" && !isSwitch && !looksGenerated(control.name);
  const isButton = ["submit", "button", "reset", "image"].includes(control.type);
  const hasSettings = Object.values(attributes).filter((value) => value !== null).length > 1;
  // The tree tells the type of most controls, but not of those that take text.
  const checksItsText = ["email", "url", "tel", "password"].includes(control.type);
  if (!isSent && !hasSettings && !checksItsText) return [];
  if (!isSent) {
    const label = isButton ? control.textContent : (control.labels?.[0]?.textContent ?? control.ariaLabel);
    return [field("control", collapse(label), "", attributes)];
  }
  const isChoice = ["checkbox", "radio"].includes(control.type) || (isButton && control.localName === "button");
  const value = isChoice || (control.type === "hidden" && !TOKEN_NAME.test(control.name)) ? control.value : "";
  const options = control instanceof HTMLSelectElement ? [...control.options] : [];
  // The tree has their labels.
  const withValues = options.filter((option) => option.value !== option.text);
  return [field("field", control.name, value, attributes, withValues.map((it) => field("option", it.text, it.value)))];
}
