// Small parts that several views share.
import { download, readingNeedsToken } from "./api.js";
import { fill, h } from "./dom.js";
import { shellWord } from "./format.js";
import { query, setQuery } from "./router.js";
import { errorState } from "./states.js";

/** @typedef {import("./dom.js").Child} Child */
/**
 * @template Row
 * @typedef {object} Column
 * @property {string} heading
 * @property {(row: Row) => Child} cell
 * @property {string} [class]
 * @property {{by: () => void, order: string | null}} [sort] order is aria-sort's, if it sorts now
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
    columns.map((c) => h("td", { class: c.class ?? null, "data-heading": c.heading }, c.cell(row))),
  );
}

/**
 * A table that scrolls sideways on a narrow screen.
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {HTMLElement[]} bodies
 * @param {string} style with `blocks`, each row wraps there instead
 */
export function tableOf(columns, bodies, style = "") {
  const headings = columns.map(({ heading, class: style = null, sort }) =>
    h(
      "th",
      { scope: "col", class: style, "aria-sort": sort?.order ?? null },
      sort
        ? h("button", { class: "link", "data-key": `sort ${heading}`, click: sort.by }, heading)
        : heading,
    ),
  );
  return h(
    "div",
    { class: `table ${style}`, tabindex: 0 },
    h("table", {}, h("thead", {}, h("tr", {}, headings)), bodies),
  );
}

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {string} style
 */
export function table(columns, rows, style = "") {
  const body = h(
    "tbody",
    {},
    rows.map((row) => tableRow(columns, row)),
  );
  return tableOf(columns, [body], style);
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

export const TOKEN_HEADER = '-H "Authorization: Bearer $TOKEN"';

/**
 * @param {string[]} urls
 * @param {...string} flags
 */
export function curlLines(urls, ...flags) {
  const token = readingNeedsToken() ? [TOKEN_HEADER] : [];
  return [
    ...urls.map((url) => commandLine(["curl", ...flags, ...token, shellWord(url)].join(" "))),
    readingNeedsToken() &&
      h(
        "p",
        { class: "muted hint" },
        "Set ",
        h("code", {}, "TOKEN"),
        " in your shell first, to the token that you gave this page.",
      ),
  ];
}

/**
 * @param {string} text
 * @param {string} url
 * @param {string} filename
 */
export function downloadButton(text, url, filename) {
  // A link streams to disk however large the file is, but cannot carry a token.
  if (!readingNeedsToken()) return h("a", { class: "button", href: url, download: true }, text);
  const problem = h("span");
  const click = () => download(url, filename).catch((error) => fill(problem, errorState(error)));
  return h("span", {}, h("button", { click }, text), problem);
}

/** @param {string} text with `code` in it, as in Markdown */
export function withCode(text) {
  return text.split("`").map((part, i) => (i % 2 ? h("code", {}, part) : part));
}

/** @param {(string | null | undefined | false)[]} texts an answer's notes */
export function notes(texts) {
  return texts.flatMap((text) => (text ? h("p", { class: "note" }, text) : []));
}

/**
 * A menu that is bound to a name in the address.
 * @param {string} label
 * @param {string} name
 * @param {[string, string][]} choices each a value and its text; the first is the default
 * @param {string[]} resets names in the address that no longer hold once it changes
 */
export function queryMenu(label, name, choices, resets = []) {
  const cleared = Object.fromEntries(resets.map((other) => [other, null]));
  /** @type {HTMLSelectElement} */
  const menu = h(
    "select",
    { name, change: () => setQuery({ ...cleared, [name]: menu.value }) },
    choices.map(([value, text]) => h("option", { value }, text)),
  );
  const sync = () => {
    const value = query().get(name) ?? choices[0][0];
    // The address may hold a spelling that the list lacks, such as `latest` or a MIDR.
    if (![...menu.options].some((option) => option.value === value)) {
      menu.append(h("option", { value }, value));
    }
    if (menu.value !== value) menu.value = value;
  };
  sync();
  return { element: h("label", { class: "field" }, label, menu), sync };
}

/**
 * A tick box that adds a name to the address, or takes it out.
 * @param {string} list
 * @param {string | null} name
 * @param {string} label
 */
export function tickBox(list, name, label = `Pick ${name}`) {
  const change = () => {
    const others = query()
      .getAll(list)
      .filter((other) => other !== name);
    setQuery({ [list]: box.checked && name ? [...others, name] : others }, { replace: true });
  };
  const box = h("input", {
    type: "checkbox",
    name: list,
    value: name,
    disabled: !name,
    "aria-label": label,
    change,
  });
  return box;
}

/** @param {HTMLElement} part whose tick boxes are set as the address has them */
export function syncTickBoxes(part) {
  const picked = query();
  for (const box of part.querySelectorAll("input")) {
    box.checked = picked.getAll(box.name).includes(box.value);
  }
}

/**
 * A search box that is bound to a name in the address.
 * @param {string} name
 * @param {string} label
 */
export function queryBox(name, label) {
  let timer = 0;
  const commit = () => {
    clearTimeout(timer);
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
  return { element: box, sync, commit };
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
