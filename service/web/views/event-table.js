// Catalogue events as table columns.
import { h } from "../lib/dom.js";

/** @typedef {import("../lib/types.js").CatalogEvent} CatalogEvent */

/** @param {CatalogEvent} event */
export function eventName({ mnemonic, counter }) {
  return h("code", {}, mnemonic ?? counter);
}

/** @param {CatalogEvent} event */
function optionList({ options }) {
  return (
    options.length > 0 &&
    h(
      "div",
      { class: "options" },
      options.map(({ name, code, description }) =>
        h("span", { class: "badge", title: description }, name, " ", h("code", {}, code)),
      ),
    )
  );
}

/**
 * @param {CatalogEvent} event
 * @param {boolean} titled whether its group must be named too
 */
export function eventMeaning(event, titled) {
  const { title, description, mnemonic } = event;
  const name = event.name === mnemonic ? null : event.name;
  return [
    h("div", {}, [titled && title, name].filter(Boolean).join(": ")),
    description !== name && h("div", { class: name && "muted description" }, description),
    optionList(event),
  ];
}

/**
 * @param {boolean} titled
 * @returns {import("../lib/widgets.js").Column<CatalogEvent>[]}
 */
export function eventColumns(titled) {
  return [
    { heading: "Code", cell: ({ code }) => h("code", {}, code), class: "code" },
    { heading: "Mnemonic", cell: eventName, class: "mnemonic" },
    { heading: "What it counts", cell: (event) => eventMeaning(event, titled), class: "meaning" },
  ];
}
