// What the scripts of report.html share. Text from a report only ever goes into text nodes.
"use strict";

/* exported all, one, make, link, copyRule */

/**
 * @param {string} selector
 * @param {ParentNode} within
 */
function all(selector, within = document) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
}

/**
 * An element that the templates always have.
 * @param {string} selector
 * @param {ParentNode} within
 */
function one(selector, within = document) {
  return /** @type {HTMLElement} */ (within.querySelector(selector));
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

/**
 * @param {string} href
 * @param {(Node | string)[]} children
 */
function link(href, ...children) {
  const element = Object.assign(document.createElement("a"), { href });
  element.append(...children);
  return element;
}

/** @param {HTMLElement} button */
async function copyRule(button) {
  const rule = /** @type {HTMLElement} */ (button.previousElementSibling);
  try {
    await navigator.clipboard.writeText(`${rule.textContent}\n`);
    button.firstChild?.replaceWith("Copied ");
  } catch {
    // A report served over plain HTTP has no clipboard.
    getSelection()?.selectAllChildren(rule);
    button.firstChild?.replaceWith("Selected: press Ctrl+C ");
  }
}
