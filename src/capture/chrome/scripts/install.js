/* exported install */
/* global installClock, installSettling, installElements, installPicture, readPerformance */

/**
 * Runs in every frame before the page's own scripts.
 * @param {Parameters<typeof installClock>[0] & {veiled: boolean}} settings
 */
function install(settings) {
  const key = Symbol.for("journeys");
  if (key in window) return;
  const clock = installClock(settings);
  const settling = installSettling(clock);
  const elements = installElements();
  const picture = installPicture(clock, settling, elements, settings.veiled);
  Object.defineProperty(window, key, { value: { clock, settling, elements, picture, readPerformance } });
}
