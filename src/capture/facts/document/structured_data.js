/* exported readStructuredData */
/* global field, collapse */

const DEEPEST_PROPERTY = 40;
// Many generators put the time of the build here.
const BUILD_DATE = "dateModified";

function readStructuredData() {
  return [...readJsonLd(), ...readMicrodata()];
}

/** Only what the page does not show. */
function readMicrodata() {
  return [...document.querySelectorAll("[itemprop][content], link[itemprop][href]")].flatMap((element) => {
    const [name, value] = [element.getAttribute("itemprop"), element.getAttribute("content") ?? element.getAttribute("href")];
    return name === BUILD_DATE ? [] : [field("meta", `itemprop ${name}`, collapse(value))];
  });
}

/** By value. What does not parse is compared as text. */
function readJsonLd() {
  return [...document.querySelectorAll("script[type='application/ld+json' i]")].flatMap((script) => {
    try {
      const items = [JSON.parse(script.textContent ?? "")].flat().flatMap((item) => item?.["@graph"] ?? item);
      return items.map((item) => field("json-ld", [item?.["@type"] ?? []].flat().join(" "), "", {}, propertiesOf(item, 0)));
    } catch {
      return [field("json-ld", "not JSON", collapse(script.textContent))];
    }
  });
}

/** The items of an array are properties of one name. @param {unknown} object @param {number} depth @returns {Field[]} */
function propertiesOf(object, depth) {
  const entries = Object.entries(object ?? {}).filter(([key]) => key !== BUILD_DATE && !(key === "@type" && depth === 0));
  return entries.flatMap(([key, values]) =>
    [values].flat(Infinity).map((value) => {
      if (typeof value !== "object" || value === null) return field("property", key, String(value));
      if (depth === DEEPEST_PROPERTY) return field("property", key, JSON.stringify(value));
      return field("property", key, "", {}, propertiesOf(value, depth + 1));
    }),
  );
}
