/* exported readIfDrawnAlike */

/**
 * Parses two pages that run no script, which loads nothing. Gives what `read` finds in each, if they are equal but for
 * comments and values that nothing draws.
 * @template T
 * @param {{html: string, url: string}[]} pages
 * @param {string[]} styled The attributes whose values a style rule uses.
 * @param {string[]} drawnMeta The names of `meta` elements that bear on how a page looks.
 * @param {(page: Document) => T} read
 */
function readIfDrawnAlike(pages, styled, drawnMeta, read) {
  /** @param {Element} meta */
  const isOnlyData = (meta) => !drawnMeta.includes(meta.getAttribute("name")?.trim().toLowerCase() ?? "");
  /** A link with no words of its own is named by its tooltip. @param {Element} link */
  const hasWords = ({ firstChild }) => firstChild instanceof Text && /\S/.test(firstChild.data);
  /** @type {[string, string, (element: Element) => boolean][]} */
  const undrawn = [
    ["title", "a[href][title]:not([role])", hasWords],
    ["content", "head > meta[content]:not([http-equiv])", isOnlyData],
    ["href", "head > link[href]:is([rel=canonical], [rel=alternate][hreflang]:not([type]))", () => true],
  ];

  const parsed = pages.map(({ html, url }) => {
    const page = new DOMParser().parseFromString(html, "text/html");
    const facts = read(Object.defineProperty(page, "baseURI", { value: url }));
    for (const [name, selector, applies] of undrawn.filter(([name]) => !styled.includes(name))) {
      for (const element of page.querySelectorAll(selector)) if (applies(element)) element.setAttribute(name, "");
    }
    const comments = page.createTreeWalker(page, NodeFilter.SHOW_COMMENT);
    while (comments.nextNode()) comments.currentNode.nodeValue = "";
    return { page, facts };
  });
  const [old, changed] = parsed.map(({ page }) => page);
  // This parser reads what is in a `noscript` as elements, and that of a tab does not.
  return old.isEqualNode(changed) && !old.querySelector("noscript") ? parsed.map(({ facts }) => facts) : null;
}
