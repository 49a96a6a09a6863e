/* exported reportLostFiles */

/** Tells of files that fail to load. The network shows nothing wrong with one that Chrome refuses or cannot decode. */
function reportLostFiles() {
  // Taken now, as pages silence their console.
  const { debug } = console;
  /** @param {string} kind @param {string} url */
  const report = (kind, url) => debug("journeys: lost", kind, url.split("#")[0]);
  /** @param {Event} event */
  function notice({ target, isTrusted }) {
    if (!isTrusted) return;
    if (target instanceof HTMLScriptElement) report("Script", target.src);
    if (target instanceof HTMLImageElement) report("Image", target.currentSrc);
    if (target instanceof HTMLLinkElement && target.relList.contains("stylesheet")) report("Stylesheet", target.href);
  }
  addEventListener("error", notice, true);
  addEventListener("securitypolicyviolation", ({ blockedURI, disposition, effectiveDirective }) => {
    const isScript = blockedURI === "inline" && effectiveDirective.startsWith("script-src");
    if (isScript && disposition === "enforce") report("Inline", location.href);
  });
}
