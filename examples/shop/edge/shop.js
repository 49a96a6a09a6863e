"use strict";

/** @typedef {Record<string, { name: string, pence: number, quantity: number }>} Basket */

/** @returns {Basket} */
function readBasket() {
  return JSON.parse(localStorage.getItem("basket") ?? "{}");
}

/** @param {(basket: Basket) => void} edit */
function editBasket(edit) {
  const basket = readBasket();
  edit(basket);
  localStorage.setItem("basket", JSON.stringify(basket));
  showBasket();
}

/** @param {number} pence */
function pounds(pence) {
  return `£${(pence / 100).toFixed(2)}`;
}

function showBasket() {
  const items = Object.entries(readBasket());
  document.querySelector("#count").textContent = items.reduce((sum, [, item]) => sum + item.quantity, 0);

  const table = document.querySelector("#basket");
  if (!table) return;
  table.hidden = items.length === 0;
  document.querySelector("#empty").hidden = items.length > 0;
  table.tBodies[0].replaceChildren(...items.map(([id, item]) => basketRow(id, item)));
  const total = items.reduce((sum, [, item]) => sum + item.pence * item.quantity, 0);
  document.querySelector("#total").textContent = pounds(total);
}

/**
 * @param {string} id
 * @param {Basket[string]} item
 */
function basketRow(id, { name, pence, quantity }) {
  const row = document.querySelector("#row").content.firstElementChild.cloneNode(true);
  [name, quantity, pounds(pence * quantity)].forEach((text, column) => (row.cells[column].textContent = text));
  const remove = row.querySelector("button");
  remove.ariaLabel = `Remove ${name}`;
  remove.addEventListener("click", () => editBasket((basket) => delete basket[id]));
  return row;
}

function filterTeas() {
  const words = document.querySelector("#search").value.trim().toLowerCase();
  const kind = document.querySelector("#kind").value;
  let shown = 0;
  for (const card of document.querySelectorAll(".card")) {
    card.hidden = !card.textContent.toLowerCase().includes(words) || (kind !== "all" && card.dataset.kind !== kind);
    if (!card.hidden) shown += 1;
  }
  document.querySelector("#results").textContent = shown === 1 ? "1 tea" : `${shown} teas`;
}

document.querySelector(".filters")?.addEventListener("input", filterTeas);
document.querySelector("#add")?.addEventListener("click", (event) => {
  const { id, name, pence } = event.currentTarget.dataset;
  editBasket((basket) => {
    basket[id] = { name, pence: Number(pence), quantity: (basket[id]?.quantity ?? 0) + 1 };
  });
  document.querySelector("#added").textContent = `${name} is in your basket.`;
});
showBasket();
