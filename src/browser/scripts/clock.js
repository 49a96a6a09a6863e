/* exported installClock */

/**
 * @typedef {object} Timer
 * @property {() => void} run
 * @property {number} delay
 * @property {boolean} repeats
 * @property {number} due On the page's clock.
 * @property {number} depth The delays, added up, of the chain of timers that led to this one.
 * @property {number} round The last round in which its chain ran.
 * @property {number} dueOnTheWall
 * @property {number} handle The browser's own timer.
 */

/**
 * Gives the page a clock that can be wound forward, so that waiting for its timers takes no time.
 *
 * Timers run only up to a horizon, which is measured along each timer's own chain and not in real time. A slow
 * site and a quick one therefore stop in the same state. The date stands still while the page only waits for the
 * network, so that the two also show the same time.
 *
 * @param {{epoch: number | null, seed: number | null, horizon: number}} settings
 */
function installClock(settings) {
  const FRAME_DEPTH = 16;
  // Animations that follow the clock end in a third of the frames; those that count frames still get them all.
  const FRAME_STRIDE = 48;
  const BATCH = 100;
  const POLLING_BELOW = 1000;
  const TURNS_BEFORE_LOAD = 100;
  const IDLE_AFTER = 50;

  const NativeDate = Date;
  const nativeNow = performance.now.bind(performance);
  const startTimer = window.setTimeout.bind(window);
  const stopTimer = window.clearTimeout.bind(window);
  const nativeFrame = window.requestAnimationFrame.bind(window);
  const origin = (settings.epoch ?? NativeDate.now()) - nativeNow();

  /** @type {Map<number, Timer>} */
  const timers = new Map();
  /** @type {Map<number, FrameRequestCallback>} */
  const frameCallbacks = new Map();
  const frames = { depth: 0, round: 0, requested: false };
  let current = { depth: 0, round: 0 };
  let horizon = settings.horizon;
  let round = 0;
  let skew = 0;
  let lastId = 0;
  let draws = 0;
  let idleTime = 0;
  let lastLook = 0;

  const now = () => nativeNow() + skew;
  // A sandbox without scripts runs no tasks for us either.
  const isScriptless = matchMedia("(scripting: none)").matches;

  function wallClock() {
    const sinceLastLook = nativeNow() - lastLook;
    if (sinceLastLook > IDLE_AFTER && settings.epoch !== null && horizon < Infinity) idleTime += sinceLastLook - IDLE_AFTER;
    lastLook += sinceLastLook;
    return Math.floor(origin + now() - idleTime);
  }

  performance.now = now;
  NativeDate.now = wallClock;
  window.Date = new Proxy(NativeDate, {
    construct: (target, values, kind) => Reflect.construct(target, values.length ? values : [wallClock()], kind),
    apply: () => new NativeDate(wallClock()).toString(),
  });
  NativeDate.prototype.constructor = window.Date;

  if (settings.seed !== null) {
    let state = settings.seed >>> 0;
    Math.random = () => {
      draws++;
      state = (state + 0x9e3779b9) >>> 0;
      let mixed = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
      mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
      return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
    };
  }

  /** @type {MessageChannel | undefined} */
  let channel;
  /** @type {(() => void)[]} */
  const tasks = [];
  /** Runs `job` as a task of its own, so that what it throws is uncaught as usual. @param {() => void} [job] */
  function task(job) {
    if (isScriptless) return Promise.resolve();
    if (!channel) {
      channel = new MessageChannel();
      channel.port1.onmessage = () => tasks.shift()?.();
    }
    channel.port2.postMessage(0);
    return new Promise((resolve) => tasks.push(() => (resolve(undefined), job?.())));
  }

  /** Promises that a timer resolves belong to its chain, so the chain ends a task later. @param {typeof current} chain */
  function enter(chain) {
    current = chain;
    task(() => {
      if (current === chain) current = { depth: 0, round: 0 };
    });
  }

  /** @param {number} id @param {Timer} timer */
  function arm(id, timer) {
    stopTimer(timer.handle);
    if (timer.depth <= horizon) timer.handle = startTimer(() => fire(id, timer), Math.ceil(timer.due - now()));
  }

  /** @param {number} id @param {Timer} timer */
  function fire(id, timer) {
    if (timers.get(id) !== timer) return;
    stopTimer(timer.handle);
    const lag = Math.max(timer.dueOnTheWall - wallClock(), 0);
    idleTime -= lag;
    enter({ depth: timer.depth, round });
    if (timer.repeats) schedule(id, timer.run, timer.delay, true);
    else timers.delete(id);
    timer.run();
  }

  /** @param {number} id @param {() => void} run @param {number} delay @param {boolean} repeats */
  function schedule(id, run, delay, repeats) {
    const depth = current.depth + Math.max(delay, 1);
    const timer = { run, delay, repeats, due: now() + delay, dueOnTheWall: wallClock() + delay, depth, round: current.round, handle: 0 };
    timers.set(id, timer);
    arm(id, timer);
    return id;
  }

  /** @param {boolean} repeats */
  const scheduler = (repeats) => (/** @type {any} */ code, /** @type {any} */ delay, /** @type {any[]} */ ...values) => {
    const run = typeof code === "function" ? () => code.apply(window, values) : () => void startTimer(code);
    return schedule(++lastId, run, Math.max(delay | 0, 0), repeats);
  };
  /** @param {unknown} id */
  function cancel(id) {
    stopTimer(timers.get(Number(id))?.handle);
    timers.delete(Number(id));
  }

  function runFrame() {
    const time = now();
    enter({ depth: frames.depth, round });
    frames.depth = Infinity;
    for (const [id, callback] of [...frameCallbacks]) {
      try {
        if (frameCallbacks.delete(id)) callback.call(window, time);
      } catch (error) {
        reportError(error);
      }
    }
  }

  function armFrame() {
    const isDue = () => frameCallbacks.size > 0 && frames.depth <= horizon;
    if (frames.requested || !isDue()) return;
    frames.requested = true;
    nativeFrame(() => {
      frames.requested = false;
      if (isDue()) runFrame();
    });
  }

  Object.assign(window, {
    setTimeout: scheduler(false),
    setInterval: scheduler(true),
    clearTimeout: cancel,
    clearInterval: cancel,
    /** @param {IdleRequestCallback} callback */
    requestIdleCallback: (callback) =>
      schedule(++lastId, () => callback({ didTimeout: false, timeRemaining: () => 50 }), 1, false),
    cancelIdleCallback: cancel,
    /** @param {FrameRequestCallback} callback */
    requestAnimationFrame(callback) {
      frames.depth = Math.min(frameCallbacks.size ? frames.depth : Infinity, current.depth + FRAME_DEPTH);
      frames.round = current.round;
      frameCallbacks.set(++lastId, callback);
      armFrame();
      return lastId;
    },
    /** @param {number} id */
    cancelAnimationFrame: (id) => void frameCallbacks.delete(id),
  });

  // Timers of no delay, such as jQuery's `ready`, race the load event. Here they win, as they do on a slow site.
  // Each has a listener of its own, so that promises settle in between.
  for (let turn = 0; turn < TURNS_BEFORE_LOAD; turn++) {
    document.addEventListener("readystatechange", (event) => {
      if (!event.isTrusted || document.readyState !== "complete") return;
      current = { depth: 0, round: 0 };
      const prompt = [...timers].find(([, timer]) => timer.delay <= 1 && !timer.repeats);
      if (prompt && turn < TURNS_BEFORE_LOAD - 1) fire(...prompt);
    });
  }

  /** The timer or frame that is next to run before the horizon. Polling gets one more turn in each round, as it may be
   * waiting for the network. */
  function next() {
    /** @type {{due: number, run: () => void} | undefined} */
    let first;
    if (frameCallbacks.size && (frames.depth <= horizon || frames.round < round)) {
      first = { due: now() + FRAME_STRIDE, run: runFrame };
    }
    for (const [id, timer] of timers) {
      const wanted = timer.depth <= horizon || (timer.delay < POLLING_BELOW && timer.round < round);
      if (wanted && (!first || timer.due <= first.due - 0.01)) first = { due: timer.due, run: () => fire(id, timer) };
    }
    return first;
  }

  /** @param {number} milliseconds @param {(wake: () => void) => void} [orSooner] @returns {Promise<void>} */
  const sleep = (milliseconds, orSooner) =>
    new Promise((resolve) => (isScriptless ? resolve() : (startTimer(resolve, milliseconds), orSooner?.(() => resolve()))));

  return {
    realNow: nativeNow,
    task,
    horizon: () => horizon,
    randomDraws: () => draws,
    /** Resolves after the next painted frame, or after `patience` ms if this frame is not being painted. */
    frame: (patience = 200) => sleep(patience, nativeFrame).then(() => task()),
    sleep,
    /** @param {number} limit @param {boolean} evenQuickOnes Frames and timers that do little but poll, as a rule. */
    hasTimerBy: (limit, evenQuickOnes) =>
      (evenQuickOnes && frameCallbacks.size > 0) ||
      [...timers.values()].some((timer) => timer.depth <= limit && (evenQuickOnes || timer.delay >= BATCH)),

    /** @param {number | null} limit How far timers may go; null lets them all run in real time. */
    setHorizon(limit) {
      horizon = limit ?? Infinity;
      armFrame();
      timers.forEach((timer, id) => arm(id, timer));
    },

    /**
     * Runs what is due next, a short stretch at a time, so that the caller sees any request that it starts before a
     * time-out for that request can fire. Returns whether anything ran.
     * @param {number} thisRound
     */
    async advance(thisRound) {
      round = thisRound;
      let upcoming = next();
      if (!upcoming) return false;
      const until = Math.max(upcoming.due, now()) + BATCH;
      for (let turns = 0; upcoming && upcoming.due <= until && turns < 200; turns++) {
        skew += Math.max(upcoming.due - now(), 0);
        await task(upcoming.run);
        await task();
        upcoming = next();
      }
      timers.forEach((timer, id) => arm(id, timer));
      return true;
    },
  };
}
