/* exported readDocument */
/* global queryAll, absolute, collapse, readHead, readForms, readAnchors, readHiddenText, PREVIEW_IMAGE, LINKED_FILE */

/**
 * Runs once in the main frame, after the page's own scripts.
 * @param {string} download An expression for the paths of files that are not pages.
 * @param {string} acting A selector for links that act.
 */
function readDocument(download, acting) {
  const head = readHead();
  const isDownload = new RegExp(download, "i");
  const links = /** @type {HTMLAnchorElement[]} */ (queryAll("a[href]"));
  const downloads = links.filter((link) => link.hasAttribute("download") || isDownload.test(link.pathname));
  return {
    head,
    forms: readForms(),
    ...readAnchors(),
    hiddenText: readHiddenText(),
    embedded: queryAll("script[src], iframe[src]").map((it) => [it.localName, absolute(it.getAttribute("src"))]),
    headFiles: head.filter(({ name }) => LINKED_FILE.test(name) || PREVIEW_IMAGE.test(name)).map(({ value }) => absolute(value)),
    downloads: downloads.map((link) => ({
      url: absolute(link.getAttribute("href")),
      text: collapse(link.textContent).slice(0, 80),
      acts: link.matches(acting),
      looks_like_an_action: false,
      is_download: true,
    })),
  };
}
