/* exported readHead, PREVIEW_IMAGE, LINKED_FILE */
/* global field, absolute, collapse, readStructuredData */

// Listed, since most other meta tags carry tokens, build ids and the settings of scripts.
const KNOWN_META = new RegExp(
  "^(description|keywords|author|robots|\\w+bot(-\\w+)?|viewport|theme-color|color-scheme|referrer|rating|format-detection" +
    "|application-name|(apple|msapplication|mobile)-.*|.*(verif|validate).*|content-security-policy|content-language" +
    "|(og|twitter|article|book|profile|product|music|video|fb|al|fediverse):.*|citation_.*|dc(terms)?\\..*)$",
);
// Many generators put the time of the build here.
const BUILD_TIME = /^(article:modified_time|og:updated_time)$/;
const PREVIEW_IMAGE = /^(og:image(:url|:secure_url)?|twitter:image(:src)?)$/;
const LINKED_FILE = /^(icon|apple-touch-icon(-precomposed)?|mask-icon|manifest|feed|search)$/;
const LINKED_PAGE = /^(canonical|hreflang .*|alternate|amphtml|license|me)$/;

/** What the document says about itself to search engines, link previews and browsers. */
function readHead() {
  const root = document.documentElement;
  const ofTheDocument = {
    lang: root?.getAttribute("lang"),
    dir: root?.getAttribute("dir")?.toLowerCase().replace("ltr", ""),
    charset: document.characterSet,
    doctype: document.compatMode === "BackCompat" ? "none" : "",
  };
  const fields = Object.entries(ofTheDocument).flatMap(([name, value]) => (value ? [field("meta", name, value)] : []));

  for (const meta of document.querySelectorAll("meta[content]")) {
    const names = ["property", "name", "http-equiv"].map((key) => collapse(meta.getAttribute(key)).toLowerCase());
    const name = names.find((name) => KNOWN_META.test(name) && !BUILD_TIME.test(name) && !/token|[cx]srf/.test(name));
    if (!name) continue;
    fields.push(field("meta", name, metaValue(name, collapse(meta.getAttribute("content"))), { media: meta.getAttribute("media") }));
  }
  for (const link of /** @type {NodeListOf<HTMLLinkElement>} */ (document.querySelectorAll("link[rel][href]"))) {
    const name = linkNames(link).find((name) => LINKED_FILE.test(name) || LINKED_PAGE.test(name));
    if (name) fields.push(field("meta", name, absolute(link.getAttribute("href")), { sizes: link.getAttribute("sizes") }));
  }
  return [...fields, ...readStructuredData()];
}

/** Where the content is a list, its order, case and spaces mean nothing. @param {string} name @param {string} content */
function metaValue(name, content) {
  if (!/^(viewport|robots|\w+bot(-\w+)?)$/.test(name)) return content;
  const settings = content.toLowerCase().split(/[,;]/).map((setting) => setting.replace(/\s|\.0+\b/g, ""));
  return settings.filter(Boolean).sort().join(", ");
}

/** @param {HTMLLinkElement} link */
function linkNames(link) {
  const relations = link.rel.toLowerCase().split(/\s+/);
  if (!relations.includes("alternate") || relations.includes("icon")) return relations;
  if (relations.includes("stylesheet")) return [];
  if (link.hreflang) return [`hreflang ${link.hreflang.toLowerCase()}`];
  return [/rss|atom|feed/.test(link.type) ? "feed" : "alternate"];
}
