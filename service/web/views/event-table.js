// Catalogue events as table columns.
import { h } from "../lib/dom.js";

/** @typedef {import("../lib/types.js").CatalogEvent} CatalogEvent */

/** @param {CatalogEvent} event */
function eventName({ mnemonic, counter }) {
  return h("code", {}, mnemonic ?? counter);
}

/** @typedef {(option: CatalogEvent["options"][0]) => HTMLElement} OptionBox */

/**
 * @param {CatalogEvent} event
 * @param {OptionBox} [box]
 */
function optionList({ options }, box) {
  return (
    options.length > 0 &&
    h(
      "div",
      { class: "options" },
      options.map((option) =>
        h(
          box ? "label" : "span",
          { class: "badge", title: option.description },
          box?.(option),
          option.name,
          " ",
          h("code", {}, option.code),
        ),
      ),
    )
  );
}

/**
 * @param {CatalogEvent} event
 * @param {boolean} titled whether its group must be named too
 * @param {OptionBox} [box]
 */
function eventMeaning(event, titled, box) {
  const { title, description, mnemonic } = event;
  const name = event.name === mnemonic ? null : event.name;
  return [
    h("div", {}, [titled && title, name].filter(Boolean).join(": ")),
    description !== name && h("div", { class: name && "muted description" }, description),
    optionList(event, box),
  ];
}

/** @param {CatalogEvent} event */
function eventCode({ code, config1 }) {
  return [
    h("code", {}, code),
    config1 && h("div", { class: "muted" }, h("code", {}, `config1=${config1}`)),
  ];
}

/**
 * @param {boolean} titled
 * @param {OptionBox} [box] makes an option's tick box
 * @returns {import("../lib/widgets.js").Column<CatalogEvent>[]}
 */
export function eventColumns(titled, box) {
  return [
    { heading: "Code", cell: eventCode, class: "code" },
    { heading: "Mnemonic", cell: eventName, class: "mnemonic" },
    {
      heading: "What it counts",
      cell: (event) => eventMeaning(event, titled, box),
      class: "meaning",
    },
  ];
}
