/**
 * @typedef {import("playwright-core").Request} Request
 * @typedef {{ began: number, ended?: number, status?: number }} Entry
 * @typedef {object} Filter
 * @property {RegExp} [url]
 * @property {string} [method]
 * @property {string[]} [types]
 * @property {[number, number]} [status] The lowest and the highest.
 * @property {boolean} [failed]
 * @property {number} [largerThan] Bytes of request body.
 * @property {RegExp} [body]
 */

const QUIET_MS = 100;
const SETTLE_LIMIT_MS = 3000;

/** The requests of a page. */
export class Traffic {
  /** @type {Map<Request, Entry>} */
  #log = new Map();

  /** @param {import("playwright-core").Page} page */
  listen(page) {
    /** @type {(request: Request, facts: Partial<Entry>) => void} */
    const note = (request, facts) => Object.assign(this.#log.get(request) ?? {}, facts);
    page.on("request", (request) => this.#log.set(request, { began: Date.now() }));
    page.on("response", (response) => note(response.request(), { status: response.status() }));
    page.on("requestfinished", (request) => note(request, { ended: Date.now() }));
    page.on("requestfailed", (request) => note(request, { ended: Date.now() }));
  }

  clear() {
    this.#log.clear();
  }

  /**
   * Waits, for a while, until the requests that began after `since` have ended and no more follow.
   * @param {number} since
   */
  async settle(since) {
    const deadline = Date.now() + SETTLE_LIMIT_MS;
    /** @param {Entry} entry */
    const isBusy = ({ began, ended = Infinity }) => began >= since && ended > Date.now() - QUIET_MS;
    do await new Promise((resolve) => setTimeout(resolve, QUIET_MS));
    while (Date.now() < deadline && [...this.#log.values()].some(isBusy));
  }

  /**
   * The finished requests that pass the filter.
   * @param {Filter} filter
   */
  finished(filter) {
    /** @type {(request: Request, status?: number) => unknown} */
    const passes = (request, status = 0) => {
      const body = request.postDataBuffer() ?? Buffer.alloc(0);
      const failure = request.failure();
      const broke = failure && !/ERR_ABORTED|ERR_BLOCKED_BY_CLIENT/.test(failure.errorText);
      return (
        (!filter.status || (status >= filter.status[0] && status <= filter.status[1])) &&
        (!filter.failed || status >= 400 || broke) &&
        body.length > (filter.largerThan ?? -1) &&
        (!filter.body || filter.body.test(body.toString()))
      );
    };
    return this.#list(filter, (request, { ended, status }) => ended && passes(request, status));
  }

  /**
   * Those, and the ones in flight that may yet pass it.
   * @param {Filter} filter
   */
  finishedOrPending(filter) {
    return [...this.finished(filter), ...this.#list(filter, (_, { ended }) => !ended)];
  }

  /**
   * @param {Filter} filter
   * @param {(request: Request, entry: Entry) => unknown} isWanted
   */
  #list({ url, method, types }, isWanted) {
    return [...this.#log]
      .filter(([request]) => (!url || url.test(request.url())) && (!method || method === request.method()))
      .filter(([request, entry]) => (!types || types.includes(request.resourceType())) && isWanted(request, entry))
      .map(([request, { status }]) => `${request.method()} ${request.url()} ${status ?? ""}`.trim());
  }
}
