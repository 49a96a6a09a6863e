import { unescape } from "node:querystring";
import { stripVTControlCharacters } from "node:util";
import { KEYWORDS, MIN_SECRET_LENGTH, MIN_TOKEN_LENGTH, SETTING, SIGN_IN_COOKIE } from "./policy.js";
import { spellings } from "./spellings.js";

/** Reads secrets from the monitor's params or the environment, and keeps them out of errors. */
export class Secrets {
  /** @type {Map<string, string>} What stands in for each value. */
  #references = new Map();

  /** @param {Record<string, unknown>} params */
  constructor(params) {
    this.params = params;
  }

  /** @param {string} name */
  read(name) {
    const value = String(this.params[name] ?? process.env[name] ?? "");
    if ([...value].length < MIN_SECRET_LENGTH) {
      throw new Error(
        `Set ${name} as a param or an environment variable, with ${MIN_SECRET_LENGTH} characters or more`,
      );
    }
    this.hide(value, `$env:${name}`);
    return value;
  }

  /**
   * @param {string} value
   * @param {string} reference
   */
  hide(value, reference) {
    if (Buffer.byteLength(value) < MIN_SECRET_LENGTH) return;
    // Playwright also prints the regular expressions that we make of expected text.
    for (const spelling of [...spellings(value), literal(value)]) {
      if (!this.#references.has(spelling)) this.#references.set(spelling, reference);
    }
  }

  /** @param {string} setCookie A `Set-Cookie` header. */
  hideCookie(setCookie) {
    const [, name, value] = /^\s*([^=;]*?)\s*=\s*"?([^;]*?)"?\s*(?:;|$)/.exec(setCookie) ?? [];
    if (!name || !isSecretCookie(name, value, /;\s*httponly\s*(;|$)/i.test(setCookie))) return;
    this.hide(value, `{{cookie ${name}}}`);
    this.hide(unescape(value), `{{cookie ${name}}}`);
  }

  /** @param {string} text */
  redact(text) {
    const longestFirst = [...this.#references].sort(([a], [b]) => b.length - a.length);
    return longestFirst.reduce((shown, [value, reference]) => shown.split(value).join(reference), text);
  }

  /**
   * Playwright's errors quote what was typed, sent or expected.
   * @param {() => Promise<unknown>} body
   */
  async hiddenFrom(body) {
    try {
      await body();
    } catch (error) {
      if (this.#references.size === 0) throw error;
      // A coloured diff splits a value with escape codes.
      throw new Error(this.redact(stripVTControlCharacters(error instanceof Error ? error.message : String(error))));
    }
  }
}

/**
 * A cookie is a secret unless it reads as a setting.
 * @param {string} name
 * @param {string} value
 * @param {boolean} httpOnly
 */
export function isSecretCookie(name, value, httpOnly) {
  if (KEYWORDS.includes(value)) return false;
  if (SIGN_IN_COOKIE.test(name.toLowerCase()) && (httpOnly || Buffer.byteLength(value) >= MIN_TOKEN_LENGTH)) return true;
  return !SETTING.test(unescape(value));
}

/**
 * The source of a regular expression that matches just this text.
 * @param {string} text
 */
export function literal(text) {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
}
