/* exported installSettling */

/**
 * Tells when a document has come to rest, and helps it there.
 * @param {ReturnType<typeof installClock>} clock
 */
function installSettling(clock) {
  const ANSWER_PATIENCE = 2000;
  const WORKER_PATIENCE = 10000;
  const AFTER_STORAGE_ANSWERS = 100;
  const RESTLESS_TURNS = 8;
  /** A busy machine can take seconds over a turn, in which a worker may not have run at all. */
  const LONGEST_TURN = 100;

  /** @type {Set<ShadowRoot>} Closed roots too, which nothing else can reach. */
  const shadowRoots = new Set();
  /** @type {Map<object, number>} Work that shows in no request or timer, and until when it is worth waiting for. */
  const awaited = new Map();
  const page = { observesLayout: false, watchesScrolling: false, changed: true, wordsChangedAt: -Infinity };
  const changes = new MutationObserver((records) => {
    page.changed = true;
    if (records.some((record) => record.type !== "attributes")) page.wordsChangedAt = performance.now();
  });
  const EVERYTHING = { subtree: true, childList: true, attributes: true, characterData: true };

  /**
   * Calls `notice` after each call of a built-in method.
   * @param {any} owner @param {string} name @param {(self: any, values: any[], result: any) => void} notice
   */
  function after(owner, name, notice) {
    if (!owner?.[name]) return;
    owner[name] = new Proxy(owner[name], {
      apply(method, self, values) {
        const result = Reflect.apply(method, self, values);
        notice(self, values, result);
        return result;
      },
    });
  }

  /** @type {Map<Worker, number>} The workers that owe a reply, and since when. */
  const askedWorkers = new Map();
  let workersCreated = 0;

  /** @param {Worker} worker */
  function stopAwaiting(worker) {
    awaited.delete(worker);
    askedWorkers.delete(worker);
  }

  /** @param {Worker} worker */
  function awaitReply(worker) {
    awaited.set(worker, clock.realNow() + ANSWER_PATIENCE);
    askedWorkers.set(worker, clock.realNow());
  }

  /** @param {Worker} worker */
  function watchWorker(worker) {
    workersCreated++;
    for (const name of ["message", "error"]) worker.addEventListener(name, () => stopAwaiting(worker));
    awaitReply(worker);
    return worker;
  }

  /** A worker may never reply, so patience runs out; but not while workers are still starting or at work. */
  function renewPatienceWithWorkers() {
    for (const [worker, since] of askedWorkers) {
      awaited.set(worker, Math.min(clock.realNow() + ANSWER_PATIENCE, since + WORKER_PATIENCE));
    }
  }

  /** Returns what to call on the answer, after which the reads that follow it get a moment. @param {object} request */
  function awaitStorage(request) {
    awaited.set(request, clock.realNow() + ANSWER_PATIENCE);
    return () => void awaited.set(request, clock.realNow() + AFTER_STORAGE_ANSWERS);
  }

  window.Worker = new Proxy(Worker, { construct: (...call) => watchWorker(Reflect.construct(...call)) });
  after(Worker.prototype, "postMessage", awaitReply);
  after(Worker.prototype, "terminate", stopAwaiting);
  after(IDBFactory.prototype, "open", (_, __, request) => {
    const answered = awaitStorage(request);
    for (const name of ["success", "error"]) request.addEventListener(name, answered);
  });
  after(IDBFactory.prototype, "databases", (_, __, list) => list.finally(awaitStorage(list)));
  after(Element.prototype, "attachShadow", (_, __, root) => (shadowRoots.add(root), changes.observe(root, EVERYTHING)));
  after(ResizeObserver.prototype, "observe", () => (page.observesLayout = true));
  after(IntersectionObserver.prototype, "observe", () => (page.observesLayout = page.watchesScrolling = true));
  after(EventTarget.prototype, "addEventListener", (_, [name]) => (page.watchesScrolling ||= name === "scroll"));
  // Until its first layout, which may come at any time, a page that a phone zooms out from is told the phone's own width.
  let mayBeToldAWrongWidth = navigator.maxTouchPoints > 0;
  after(window, "matchMedia", () => {
    if (!mayBeToldAWrongWidth || !document.body) return;
    mayBeToldAWrongWidth = false;
    document.body.getBoundingClientRect();
  });

  const roots = () => [document, ...shadowRoots];
  /** @param {string} selector @returns {any[]} */
  const queryAll = (selector) => roots().flatMap((root) => [...root.querySelectorAll(selector)]);
  const animations = (timeline = "DocumentTimeline") =>
    roots()
      .flatMap((root) => root.getAnimations())
      .filter((animation) => animation.playState === "running" && animation.timeline?.constructor.name === timeline);

  /** Roots that the HTML declares were attached by no call of ours. Returns `all`. @param {Element[]} all */
  function adoptShadowRoots(all) {
    for (const { shadowRoot } of all) if (shadowRoot) shadowRoots.add(shadowRoot);
    return all;
  }

  /** Finishes the animations that end within `limit` milliseconds. @param {number} limit */
  function finishAnimations(limit) {
    const ending = animations().filter((animation) => {
      const end = Number(animation.effect?.getComputedTiming().endTime);
      return animation.playbackRate !== 0 && Number.isFinite(end) && end <= limit;
    });
    ending.forEach((animation) => animation.finish());
    return ending.length > 0;
  }

  let restlessTurns = 0;
  let lastTurn = 0;

  function giveBackLostTime() {
    for (const [work, until] of awaited) {
      const lost = clock.realNow() - Math.max(lastTurn, until - ANSWER_PATIENCE) - LONGEST_TURN;
      if (lost > 0 && until > lastTurn && work instanceof Worker) awaited.set(work, until + lost);
    }
    lastTurn = clock.realNow();
  }

  const refresh = () => document.querySelector("meta[http-equiv=refresh i]")?.getAttribute("content") ?? "";

  function refreshIsNear() {
    const seconds = parseFloat(refresh());
    return seconds <= 1 && clock.realNow() < seconds * 1000 + 2000;
  }

  /**
   * One step towards rest. It is "busy" after doing something, and "waiting" while the browser is.
   * @param {number} round
   * @param {{loadIsHeldBack: boolean, workersStarted: number, workersWereBusy: boolean}} outside
   */
  async function settle(round, { loadIsHeldBack, workersStarted, workersWereBusy }) {
    giveBackLostTime();
    if (workersWereBusy || workersStarted < workersCreated) renewPatienceWithWorkers();
    // Laying the page out starts the fonts and images that its styles ask for.
    document.documentElement?.getBoundingClientRect();
    if (document.fonts.status === "loading" && !loadIsHeldBack) return "waiting";
    if (refreshIsNear() || [...awaited.values()].some((until) => until > clock.realNow())) return "waiting";
    const finished = finishAnimations(clock.horizon());
    changes.observe(document, EVERYTHING);
    if (await clock.advance(round)) return "busy";
    // What endless timers and animations keep changing is no reason to go on waiting.
    const restless = (page.changed || finished) && restlessTurns++ < RESTLESS_TURNS;
    page.changed = false;
    // Focus is given at the next frame, which a page that is not drawn may not have had.
    const needsFrame = page.observesLayout || finished || document.querySelector("[autofocus]");
    await (restless && needsFrame ? clock.frame() : clock.task());
    if (restless || (page.changed && restlessTurns++ < RESTLESS_TURNS)) return "busy";
    restlessTurns = 0;
    return "quiet";
  }

  /** Whether nothing in this document can have stored anything, or can as it closes. */
  function isInert() {
    const hasHandler = (/** @type {Element} */ element) => element.getAttributeNames().some((name) => name.startsWith("on"));
    const found = queryAll("script, iframe, frame, object, embed").length > 0 || queryAll("*").some(hasHandler);
    return !found && !window.name && !page.observesLayout && localStorage.length + sessionStorage.length === 0;
  }

  /** The lines of text on the page, for telling what appears later. */
  const lines = () => (document.body?.innerText ?? "").split("\n").filter((line) => line.trim());

  /** The same, but only if a timer that may change them is due by `limit`. @param {number} limit */
  const linesIfWaiting = (limit) => (clock.hasTimerBy(limit, performance.now() - page.wordsChangedAt < 1000) ? lines() : null);

  const alert = window.alert.bind(window);

  return { page, after, alert, shadowRoots, queryAll, animations, adoptShadowRoots, finishAnimations, refresh, settle, isInert, lines, linesIfWaiting };
}
