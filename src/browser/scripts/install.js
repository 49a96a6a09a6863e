/* exported install */
/* global installClock, installSettling, installElements, installPicture, installScrolling, readPerformance */
/* global installCovers, installLiveState, reportLostFiles, hideParserPauses */

/**
 * Runs in every frame before the page's own scripts.
 * @param {Parameters<typeof installClock>[0] & {defersPainting: boolean}} settings
 * @param {object} builtins The browser's own classes, for scripts that run after the page's.
 */
function install(settings, builtins) {
  const key = Symbol.for("journeys");
  if (key in window) return;
  reportLostFiles();
  const clock = installClock(settings);
  const settling = installSettling(clock);
  const elements = installElements();
  const picture = installPicture(clock, settling, elements, settings.defersPainting);
  const scrolling = installScrolling(clock, settling, elements, picture);
  const covers = installCovers(settling, elements);
  const live = installLiveState(settling, elements, scrolling);
  // Last, so that our own observers are not held back.
  hideParserPauses();
  const value = { clock, settling, elements, picture, scrolling, covers, live, readPerformance, builtins };
  Object.defineProperty(window, key, { value });
}
