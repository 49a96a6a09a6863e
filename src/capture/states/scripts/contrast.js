/* exported unreadableColours, rgbaOf */
/* global helpers, memoized */

/** @typedef {number[]} Rgba Red, green and blue to 255, and opacity to 1. */

/** Far below what the guidelines ask for: this is text that cannot be made out. */
const LOWEST_CONTRAST = 1.8;
const PICTURES = "img, video, canvas, svg, iframe, object";

/** @type {OffscreenCanvasRenderingContext2D | null} */
let swatch = null;

/** A canvas reads every notation that a computed style has. @type {(colour: string) => Rgba} */
const rgbaOf = memoized((colour) => {
  const plain = /^rgba?\(([\d.]+), ([\d.]+), ([\d.]+)(?:, ([\d.]+))?\)$/.exec(colour);
  if (plain) return plain.slice(1).map((part) => Number(part ?? 1));
  swatch ??= new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  if (!swatch) return [0, 0, 0, 1];
  swatch.clearRect(0, 0, 1, 1);
  swatch.fillStyle = colour;
  swatch.fillRect(0, 0, 1, 1);
  const [red, green, blue, opacity] = swatch.getImageData(0, 0, 1, 1).data;
  return [red, green, blue, opacity / 255];
});

/** @param {Rgba} top @param {Rgba} opaque */
const over = (top, opaque) => [0, 1, 2].map((channel) => top[channel] * top[3] + opaque[channel] * (1 - top[3])).concat(1);
/** @param {Rgba} colour */
const hexOf = (colour) => `#${colour.slice(0, 3).map((channel) => Math.round(channel).toString(16).padStart(2, "0")).join("")}`;

/** By the formula of WCAG 2. @param {Rgba} one @param {Rgba} other */
function contrastOf(one, other) {
  const linear = (/** @type {number} */ channel) => (channel <= 10 ? channel / 3294.6 : ((channel / 255 + 0.055) / 1.055) ** 2.4);
  const levels = [one, other].map(([red, green, blue]) => 0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue) + 0.05);
  return Math.max(...levels) / Math.min(...levels);
}

function canvasColour() {
  const declared = `${getComputedStyle(document.documentElement).colorScheme} ${document.querySelector("meta[name=color-scheme]")?.getAttribute("content")}`;
  const isDark = /dark/.test(declared) && (!/light/.test(declared) || matchMedia("(prefers-color-scheme: dark)").matches);
  return isDark ? [18, 18, 18, 1] : [255, 255, 255, 1];
}

/** The colour that `layers` make, from the top down; null if a picture is among them. @param {Element[]} layers @param {boolean} looksAtPseudos */
function backdropOf(layers, looksAtPseudos) {
  const colours = [];
  for (const layer of layers) {
    const style = getComputedStyle(layer);
    const hasPaintedPseudo = (/** @type {string} */ pseudo) => {
      const { content, position, backgroundColor, backgroundImage } = getComputedStyle(layer, pseudo);
      return content !== "none" && position !== "static" && (rgbaOf(backgroundColor)[3] > 0 || backgroundImage !== "none");
    };
    const isPainted = style.backgroundImage !== "none" || layer.matches(PICTURES) || style.boxShadow.includes("inset");
    if (isPainted || style.mixBlendMode !== "normal" || (looksAtPseudos && ["::before", "::after"].some(hasPaintedPseudo))) return null;
    colours.unshift(rgbaOf(style.backgroundColor));
    if (colours[0][3] === 1) break;
  }
  return colours.reduce((below, colour) => over(colour, below), colours[0]?.[3] === 1 ? colours[0] : canvasColour());
}

/**
 * As in "#111111 on #111111", if the element's text is lost against what is behind it.
 * @param {Element} element
 * @param {() => Element[] | null} layersAtText What is at the place of the text, which is slow to find.
 */
function unreadableColours(element, layersAtText) {
  const style = getComputedStyle(element);
  const ink = rgbaOf(style.webkitTextFillColor);
  /** @param {Rgba | null} backdrop */
  const isLostOn = (backdrop) => backdrop !== null && contrastOf(over(ink, backdrop), backdrop) < LOWEST_CONTRAST;
  const around = [];
  for (let outer = /** @type {Element | null} */ (element); outer; outer = helpers.elements.parentOf(outer)) around.push(outer);
  const isOutlined = style.textShadow !== "none" || style.webkitTextStrokeWidth !== "0px";
  if (isOutlined || !isLostOn(backdropOf(around, false)) || element.closest(":disabled, [aria-disabled=true], .disabled")) return null;
  // Something that is no ancestor may lie behind it, such as a photograph.
  const layers = layersAtText();
  const backdrop = layers && backdropOf([...layers, ...around.filter((outer) => !layers.includes(outer))], true);
  return backdrop && isLostOn(backdrop) ? `${hexOf(over(ink, backdrop))} on ${hexOf(backdrop)}` : null;
}
