/* exported readPerformance */

/** Load timings and web vitals of the current document, in milliseconds; null where the browser has none. */
function readPerformance() {
  /** @param {string} type @returns {any[]} */
  function buffered(type) {
    const observer = new PerformanceObserver(() => {});
    observer.observe({ type, buffered: true });
    const entries = observer.takeRecords();
    observer.disconnect();
    return entries;
  }

  // Shifts count together while under a second apart, for five seconds at most; the worst burst is the score.
  let worstShift = 0;
  let burst = { start: -Infinity, last: -Infinity, sum: 0 };
  for (const { startTime, value, hadRecentInput } of buffered("layout-shift")) {
    if (hadRecentInput) continue;
    const continues = startTime - burst.last < 1000 && startTime - burst.start < 5000;
    burst = { start: continues ? burst.start : startTime, last: startTime, sum: value + (continues ? burst.sum : 0) };
    worstShift = Math.max(worstShift, burst.sum);
  }

  const [navigation] = buffered("navigation");
  const interactions = [...buffered("first-input"), ...buffered("event").filter((entry) => entry.interactionId)];
  /** @param {string} name */
  const paint = (name) => performance.getEntriesByName(name)[0]?.startTime ?? null;
  return {
    ttfb: navigation?.responseStart ?? null,
    "first-paint": paint("first-paint"),
    fcp: paint("first-contentful-paint"),
    "dom-interactive": navigation?.domInteractive || null,
    "dom-content-loaded": navigation?.domContentLoadedEventEnd || null,
    load: navigation?.loadEventEnd || null,
    lcp: buffered("largest-contentful-paint").at(-1)?.startTime ?? null,
    cls: worstShift,
    inp: interactions.length ? Math.max(...interactions.map((entry) => entry.duration)) : null,
  };
}
