/* exported readAnchors */
/* global field, collapse, looksGenerated */

/**
 * The places in the page that an address can name.
 * `anchors` are those that people may have linked to: the ids of headings, and what the page itself links to.
 */
function readAnchors() {
  const valuesOf = (/** @type {string} */ selector, /** @type {string} */ key) =>
    [...document.querySelectorAll(selector)].flatMap((element) => Element.prototype.getAttribute.call(element, key) || []);
  const ids = new Set([...valuesOf("[id]", "id"), ...valuesOf("a[name]", "name")]);
  const anchors = new Set([...document.querySelectorAll("h1, h2, h3, h4, h5, h6")].flatMap(idsOfHeading));
  /** @type {Set<string>} */
  const linkedElsewhere = new Set();
  // An element named `links` hides `document.links`.
  for (const link of /** @type {NodeListOf<HTMLAnchorElement>} */ (document.querySelectorAll("a[href], area[href]"))) {
    if (!link.hash || link.origin !== location.origin) continue;
    if (link.pathname !== location.pathname) linkedElsewhere.add(link.href);
    // A control that opens a panel names it by a fragment too, and nobody keeps that address.
    else if (!link.matches("[data-toggle], [data-bs-toggle], [role=tab], [role=button]")) anchors.add(decodeFragment(link.hash));
  }
  const fields = [...anchors].filter((id) => ids.has(id)).map((id) => field("anchor", id));
  return { anchors: fields, ids: [...ids], linkedElsewhere: [...linkedElsewhere] };
}

/** Its own, those of the marks inside it, and that of the section which it opens. @param {Element} heading */
function idsOfHeading(heading) {
  const section = heading.parentElement?.querySelector("h1, h2, h3, h4, h5, h6") === heading ? heading.parentElement : null;
  const words = new Set(wordsOf(collapse(heading.textContent)));
  const sharesAWord = (/** @type {string} */ id) => wordsOf(id).some((word) => words.has(word));
  const own = [heading, ...heading.querySelectorAll("a, span")].flatMap((it) => it.id || it.getAttribute("name") || []);
  const chosen = own.filter((id) => sharesAWord(id) || /^([\p{Ll}_-]+|[\p{Lu}_-]+)$/u.test(id));
  const ofSection = section?.getAttribute("id");
  return [...chosen, ...(ofSection && sharesAWord(ofSection) ? [ofSection] : [])].filter((id) => !looksGenerated(id));
}

/** @param {string} text */
function wordsOf(text) {
  return text.toLowerCase().match(/\p{L}{2,}/gu) ?? [];
}

/** @param {string} hash */
function decodeFragment(hash) {
  try {
    return decodeURIComponent(hash.slice(1));
  } catch {
    return hash.slice(1);
  }
}
