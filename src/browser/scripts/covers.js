/* exported installCovers */

/**
 * Finds what open dialogs hide from the accessibility tree, and brings it back.
 * @param {ReturnType<typeof installSettling>} settling
 * @param {ReturnType<typeof installElements>} elements
 */
function installCovers(settling, elements) {
  const HIDDEN = "[aria-hidden=true], [inert]";
  /** @type {Element[]} */
  let modals = [];
  /** @type {Element[]} */
  let hidden = [];

  /** Libraries hide the siblings of what they spare, and those of its ancestors. @param {Element} spared */
  function hiddenAround(spared) {
    const found = [];
    for (let node = /** @type {Element | null} */ (spared); node; node = elements.parentOf(node)) {
      if (node.matches(HIDDEN)) return [];
      for (const sibling of node.parentNode?.children ?? []) if (sibling.matches(HIDDEN)) found.push(sibling);
    }
    return found;
  }

  function find() {
    const dialogs = settling.queryAll("dialog[open], [role=dialog], [role=alertdialog], [aria-modal=true]");
    const shown = dialogs.filter((dialog) => dialog.checkVisibility({ visibilityProperty: true }));
    modals = shown.filter((dialog) => dialog.matches(":modal"));
    hidden = shown.length > 0 ? [...shown, ...settling.queryAll("[aria-live]")].flatMap(hiddenAround) : [];
    return modals.length + hidden.length > 0;
  }

  function lift() {
    // Closing one would tell the page that the visitor has chosen.
    for (const modal of modals) modal.remove();
    for (const element of hidden) for (const name of ["aria-hidden", "inert"]) element.removeAttribute(name);
  }

  return { find, lift };
}
