// Small parts that several views share.
import { h } from "./dom.js";
import { query, setQuery } from "./router.js";

/** @typedef {import("./dom.js").Child} Child */
/**
 * @template Row
 * @typedef {{heading: Child, cell: (row: Row) => Child, class?: string}} Column
 */

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row} row
 */
export function tableRow(columns, row) {
  return h(
    "tr",
    {},
    columns.map((c) => h("td", { class: c.class ?? null }, c.cell(row))),
  );
}

/**
 * A table that scrolls sideways on a narrow screen.
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {HTMLElement[]} bodies
 */
export function tableOf(columns, bodies) {
  const headings = columns.map((c) => h("th", { scope: "col", class: c.class ?? null }, c.heading));
  return h(
    "div",
    { class: "table", tabindex: 0 },
    h("table", {}, h("thead", {}, h("tr", {}, headings)), bodies),
  );
}

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 */
export function table(columns, rows) {
  return tableOf(columns, [
    h(
      "tbody",
      {},
      rows.map((row) => tableRow(columns, row)),
    ),
  ]);
}

/**
 * @param {Child} title
 * @param {Child} facts
 * @param {...Child} actions
 */
export function pageHeading(title, facts, ...actions) {
  return h(
    "div",
    { class: "page-heading" },
    h("div", {}, h("h1", {}, title), facts && h("p", { class: "facts" }, facts)),
    h("div", { class: "row" }, ...actions),
  );
}

/**
 * @param {string} text
 * @param {string} tone one of the style sheet's: good, warn, live
 */
export function badge(text, tone = "") {
  return h("span", { class: `badge ${tone}` }, text);
}

/** @param {string} text a command, with a button that copies it */
export function commandLine(text) {
  const code = h("code", {}, text);
  const copy = async () => {
    getSelection()?.selectAllChildren(code);
    // Over plain HTTP beyond loopback there is no clipboard, and the selection has to do.
    const copied = await navigator.clipboard?.writeText(text).then(
      () => true,
      () => false,
    );
    button.textContent = copied ? "Copied" : "Selected";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  };
  const button = h("button", { type: "button", click: copy }, "Copy");
  return h("div", { class: "command" }, code, button);
}

/**
 * A menu that is bound to a name in the address.
 * @param {string} label
 * @param {string} name
 * @param {[string, string][]} choices each a value and its text; the first is the default
 */
export function queryMenu(label, name, choices) {
  /** @type {HTMLSelectElement} */
  const menu = h(
    "select",
    { name, change: () => setQuery({ [name]: menu.value }) },
    choices.map(([value, text]) => h("option", { value }, text)),
  );
  const sync = () => {
    const value = query().get(name) ?? choices[0][0];
    // The address may hold a spelling that the list lacks, such as `latest` or a MIDR.
    if (![...menu.options].some((option) => option.value === value)) {
      menu.append(h("option", { value }, value));
    }
    menu.value = value;
  };
  sync();
  return { element: h("label", { class: "field" }, label, menu), sync };
}

/**
 * A search box that is bound to a name in the address.
 * @param {string} name
 * @param {string} label
 */
export function queryBox(name, label) {
  let timer = 0;
  const commit = () => {
    timer = 0;
    // Starting a search is a step in the history; each further letter is not.
    if (!box.isConnected) return;
    setQuery({ [name]: box.value, offset: null }, { replace: query().has(name) });
  };
  const input = () => {
    clearTimeout(timer);
    timer = setTimeout(commit, 120);
  };
  const box = h("input", {
    type: "search",
    name,
    placeholder: label,
    "aria-label": label,
    autocomplete: "off",
    spellcheck: "false",
    input,
  });
  const sync = () => {
    if (!timer) box.value = query().get(name) ?? "";
  };
  return { element: box, sync };
}

/**
 * Links to the pages before and after, by `offset` in the address.
 * @param {{total: number, next: number | null}} list
 * @param {number} size of a page
 */
export function pager({ total, next }, size) {
  const offset = Number(query().get("offset"));
  /** @type {(text: string, to: number | null) => HTMLElement} */
  const turn = (text, to) =>
    h(
      "button",
      {
        type: "button",
        disabled: to === null,
        click: () => setQuery({ offset: to || null }),
      },
      text,
    );
  return (
    (offset > 0 || next !== null) &&
    h(
      "div",
      { class: "row pager" },
      turn("Previous", offset > 0 ? Math.max(0, offset - size) : null),
      h("span", { class: "muted" }, `${offset + 1} to ${next ?? total} of ${total}`),
      turn("Next", next),
    )
  );
}
