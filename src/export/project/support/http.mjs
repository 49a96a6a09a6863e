import { randomInt, randomUUID } from "node:crypto";
import { request } from "@elastic/synthetics";
import { SAFE_METHODS } from "./policy.js";
import { Secrets } from "./secrets.js";

export { randomInt, randomUUID };

/**
 * @typedef {(string | number | { any: "index" | "key" } | { descendant: string })[]} Path
 * @typedef {object} Outgoing
 * @property {string} [name] What later requests call this exchange.
 * @property {string} method
 * @property {string} url
 * @property {[string, string][]} [headers]
 * @property {string[]} [credentials] The names of the headers that prove who is asking.
 * @property {string} [body]
 * @property {number} [timeout]
 * @property {boolean} [noRedirect]
 * @property {boolean} [noCookieJar]
 */

const REDIRECTS = [301, 302, 303, 307, 308];
const MAX_REDIRECTS = 10;
const DEFAULT_TIMEOUT_MS = 30000;

/** Numbers are parsed as marked strings, which keeps `1.0` apart from `1` and long ids whole. */
const NUMBER_MARK = "\uffff";
const STRING_OR_NUMBER = /("[^"\\]*(?:\\.[^"\\]*)*")|-?\d[\d.eE+-]*/g;

/** @param {unknown} value */
function textOf(value) {
  if (typeof value === "string") return value.replace(NUMBER_MARK, "");
  return JSON.stringify(value).replace(new RegExp(`"${NUMBER_MARK}([^"]*)"`, "g"), "$1");
}

/**
 * @param {any} value
 * @param {Path[number]} step
 * @returns {unknown[]}
 */
function below(value, step) {
  if (typeof value !== "object" || value === null) return [];
  if (typeof step !== "object") {
    return Array.isArray(value) === (typeof step === "number") && Object.hasOwn(value, step) ? [value[step]] : [];
  }
  if ("any" in step) return Array.isArray(value) === (step.any === "index") ? Object.values(value) : [];
  return [...below(value, step.descendant), ...Object.values(value).flatMap((child) => below(child, step))];
}

/** A request or a response. */
class Message {
  /**
   * @param {[string, string][]} headers
   * @param {string} body
   */
  constructor(headers, body) {
    this.headers = headers;
    this.body = body;
  }

  /** @param {string} name */
  header(name) {
    const values = this.headers.filter(([key]) => key.toLowerCase() === name.toLowerCase()).map(([, value]) => value);
    if (values.length === 0) throw new Error(`There is no ${name} header`);
    return values.join(", ");
  }

  /**
   * The text of each value at the path, of which there is at least one.
   * @param {Path} path
   */
  texts(path) {
    return this.#select(path).map(textOf);
  }

  /**
   * Whether a value at the path holds the text or, if it is an array, an item equal to it.
   * @param {Path} path
   * @param {string} text
   */
  contains(path, text) {
    return this.#select(path).some((found) =>
      (Array.isArray(found) ? found.map(textOf) : textOf(found)).includes(text),
    );
  }

  /** @param {Path} path */
  #select(path) {
    const marked = this.body.replace(STRING_OR_NUMBER, (token, string) => string ?? `"${NUMBER_MARK}${token}"`);
    /** @type {unknown[]} */
    let found = [JSON.parse(marked)];
    for (const step of path) found = found.flatMap((value) => below(value, step));
    if (found.length === 0) throw new Error(`The body has nothing at ${JSON.stringify(path)}`);
    return found;
  }
}

/** What the requests of one `.http` file share. */
export class Visit {
  /** @type {Map<string | undefined, { request: Message, response: Message }>} */
  exchanges = new Map();
  /** @type {Map<string, string>} What `client.global.set` has kept. */
  assigned = new Map();

  /** @param {Parameters<import("@elastic/synthetics").JourneyCallback>[0]} tools */
  constructor(tools) {
    this.client = tools.request;
    this.site = tools.params.url.replace(/\/$/, "");
    this.secrets = new Secrets(tools.params);
  }

  /** @param {() => Promise<unknown>} body */
  guarded(body) {
    return () => this.secrets.hiddenFrom(body);
  }

  /** @param {Outgoing} outgoing */
  async send(outgoing) {
    const { name, url, headers = [], body, noCookieJar } = outgoing;
    const sent = new Message(headers, body ?? "");
    const client = noCookieJar ? await request.newContext() : this.client;
    try {
      const encoded = Object.fromEntries(headers.map(([key]) => [key, withEncodedLogin(key, sent.header(key))]));
      for (const header of outgoing.credentials ?? []) {
        this.secrets.hide(encoded[header].replace(/^(basic|bearer) +/i, ""), `{{${header}}}`);
      }
      const answer = await follow(client, this.secrets, new URL(url, `${this.site}/`), encoded, outgoing);
      const text = new TextDecoder().decode(await answer.body());
      const response = new Message(
        answer.headersArray().map((header) => [header.name, header.value]),
        text,
      );
      this.exchanges.set(name, { request: sent, response });
      return Object.assign(response, { status: answer.status() });
    } catch (error) {
      // The lines after the first list the request's headers, tokens among them.
      throw new Error(String(error).split("\n")[0]);
    } finally {
      if (noCookieJar) await client.dispose();
    }
  }
}

/**
 * Playwright's own redirects would take a key, or a body that is harmless only at this site, to any other.
 * @param {Visit["client"]} client
 * @param {Secrets} secrets Gets the value of every cookie that passes.
 * @param {URL} url
 * @param {Record<string, string>} headers
 * @param {Outgoing} outgoing
 */
async function follow(client, secrets, url, headers, outgoing) {
  const { credentials = [], timeout = DEFAULT_TIMEOUT_MS, noRedirect } = outgoing;
  let { method, body } = outgoing;
  const drop = (/** @type {(name: string) => boolean} */ isDropped) =>
    Object.keys(headers).filter(isDropped).forEach((name) => delete headers[name]);
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const data = body === undefined ? undefined : Buffer.from(body);
    const answer = await client.fetch(url.href, { method, headers, data, maxRedirects: 0, timeout });
    for (const { name, value } of answer.headersArray()) {
      if (name.toLowerCase() === "set-cookie") secrets.hideCookie(value);
    }
    const [status, { location }] = [answer.status(), answer.headers()];
    if (noRedirect || !location || !REDIRECTS.includes(status)) return answer;
    if ((status === 303 && method !== "HEAD") || (status <= 302 && method === "POST")) {
      [method, body] = ["GET", undefined];
      drop((name) => /^content-/i.test(name));
    }
    const next = new URL(location, url);
    if (next.origin !== url.origin) {
      if (!SAFE_METHODS.includes(method)) throw new Error(`Blocked ${method} ${next}: monitors are read-only`);
      drop((name) => credentials.includes(name) || /^host$/i.test(name));
    }
    url = next;
  }
  throw new Error(`More than ${MAX_REDIRECTS} redirects, the last to ${url}`);
}

/**
 * Editors let `Authorization` hold `Basic user password` or `Basic user:password`.
 * @param {string} name
 * @param {string} value
 */
function withEncodedLogin(name, value) {
  const login = /authorization$/i.test(name) && /^basic +([^ :]+)[ :] *(.*)$/i.exec(value);
  return login ? `Basic ${Buffer.from(`${login[1]}:${login[2]}`).toString("base64")}` : value;
}
