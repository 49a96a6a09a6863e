/* exported audit */

/**
 * Runs axe-core, and names each element by its role, name and landmark, which outlast generated class names.
 * @param {any} axe @param {ReturnType<typeof installElements>} elements @param {string | null} selector
 */
async function audit(axe, elements, selector) {
  const LANDMARK = /^(banner|complementary|contentinfo|form|main|navigation|region|search|dialog)$/;
  const scope = selector === null ? document : elements.query(selector)[0];
  if (!scope) throw new Error(`nothing matches ${selector}`);
  const options = { elementRef: true, resultTypes: ["violations"], iframes: false, preload: false };
  const { violations } = await axe.run(scope, options);

  /** @param {Element} element */
  function name(element) {
    const role = axe.commons.aria.getRole(element) ?? element.localName;
    const isWhole = element === document.documentElement || LANDMARK.test(role);
    const text = axe.commons.text.accessibleText(element) || (isWhole ? "" : element.textContent);
    const own = text.trim() ? `${role} ${JSON.stringify(elements.collapse(text))}` : role;
    for (let outer = elements.parentOf(element); outer; outer = elements.parentOf(outer)) {
      const landmark = axe.commons.aria.getRole(outer) ?? "";
      if (LANDMARK.test(landmark)) return `${landmark} > ${own}`;
    }
    return own;
  }

  axe.setup();
  try {
    return violations.map((/** @type {any} */ { id, impact, help, helpUrl, nodes }) => {
      const named = nodes.map((/** @type {any} */ node) => (node.element ? name(node.element) : String(node.target)));
      return { id, impact: impact ?? "minor", help, helpUrl, nodes: named };
    });
  } finally {
    axe.teardown();
  }
}
