/* exported readDocument */
/* global queryAll, absolute, readHead, readForms, readAnchors, readHiddenText, PREVIEW_IMAGE, LINKED_FILE */

/**
 * Runs once in the main frame, after the page's own scripts.
 * @param {string} download An expression for the paths of files that are not pages.
 * @param {string} acting A selector for links that act.
 * @param {string} actionLike A selector for links that look as if they might.
 */
function readDocument(download, acting, actionLike) {
  const head = readHead();
  const isDownload = new RegExp(download, "i");
  /** @type {{url: string, is_download: boolean}[]} */
  const links = Reflect.get(window, Symbol.for("journeys")).elements.links(null, acting, actionLike);
  return {
    head,
    forms: readForms(),
    ...readAnchors(),
    hiddenText: readHiddenText(),
    embedded: queryAll("script[src], iframe[src]").map((it) => [it.localName, absolute(it.getAttribute("src"))]),
    headFiles: head.filter(({ name }) => LINKED_FILE.test(name) || PREVIEW_IMAGE.test(name)).map(({ value }) => absolute(value)),
    downloads: links.filter((link) => link.is_download || isDownload.test(URL.parse(link.url)?.pathname ?? "")),
  };
}
