import { stripVTControlCharacters } from "node:util";

const MIN_SECRET_LENGTH = 4;

/** Reads secrets from the monitor's params or the environment, and keeps them out of errors. */
export class Secrets {
  /** @type {Map<string, string>} Names by value. */
  #used = new Map();

  /** @param {Record<string, unknown>} params */
  constructor(params) {
    this.params = params;
  }

  /** @param {string} name */
  read(name) {
    const value = String(this.params[name] ?? process.env[name] ?? "");
    if (value.length < MIN_SECRET_LENGTH) {
      throw new Error(
        `Set ${name} as a param or an environment variable, with ${MIN_SECRET_LENGTH} characters or more`,
      );
    }
    const inForm = new URLSearchParams({ value }).toString().slice("value=".length);
    for (const spelling of [
      value,
      encodeURIComponent(value),
      inForm,
      JSON.stringify(value).slice(1, -1),
      literal(value),
    ]) {
      this.#used.set(spelling, name);
    }
    return value;
  }

  /**
   * Playwright's errors quote what was typed, sent or expected.
   * @param {() => Promise<unknown>} body
   */
  async hiddenFrom(body) {
    try {
      await body();
    } catch (error) {
      if (this.#used.size === 0) throw error;
      const longestFirst = [...this.#used].sort(([a], [b]) => b.length - a.length);
      // A coloured diff splits a value with escape codes.
      const plain = stripVTControlCharacters(error instanceof Error ? error.message : String(error));
      throw new Error(longestFirst.reduce((text, [value, name]) => text.split(value).join(`$env:${name}`), plain));
    }
  }
}

/**
 * The source of a regular expression that matches just this text.
 * @param {string} text
 */
export function literal(text) {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
}
