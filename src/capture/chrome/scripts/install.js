/* exported install */
/* global installClock, installSettling, installElements, installPicture, installScrolling, readPerformance */
/* global reportLostFiles */

/**
 * Runs in every frame before the page's own scripts.
 * @param {Parameters<typeof installClock>[0] & {veiled: boolean}} settings
 */
function install(settings) {
  const key = Symbol.for("journeys");
  if (key in window) return;
  reportLostFiles();
  const clock = installClock(settings);
  const settling = installSettling(clock);
  const elements = installElements();
  const picture = installPicture(clock, settling, elements, settings.veiled);
  const scrolling = installScrolling(clock, settling, elements, picture);
  Object.defineProperty(window, key, { value: { clock, settling, elements, picture, scrolling, readPerformance } });
}
