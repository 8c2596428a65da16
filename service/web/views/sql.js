// The SQL editor, with the views' columns and the cookbook beside it.
import { apiUrl, download, newestOnly, send } from "../lib/api.js";
import { fill, groupBy, h } from "../lib/dom.js";
import { count, duration } from "../lib/format.js";
import { link, query, setQuery } from "../lib/router.js";
import { emptyState, errorState, load } from "../lib/states.js";
import { pageHeading, table } from "../lib/widgets.js";

/** @typedef {string | number | null | {digits: string}} Cell */

const ROWS_SHOWN = 1000;
const SCHEMA = `SELECT m.name, c.name FROM sqlite_master m, pragma_table_info(m.name) c
  WHERE m.type = 'view' ORDER BY m.name, c.cid`;

/**
 * JavaScript would round an integer past 2^53, so such a one keeps its digits instead.
 * @param {string} text
 */
function parseExactly(text) {
  return JSON.parse(
    text.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g, (token) =>
      /^-?\d{16,}$/.test(token) ? `{"digits":"${token}"}` : token,
    ),
  );
}

/**
 * @param {string} statement
 * @param {AbortSignal} signal
 * @returns {Promise<{columns: string[], rows: Cell[][], truncated: boolean}>}
 */
async function run(statement, signal) {
  const body = new URLSearchParams({ q: statement, limit: String(ROWS_SHOWN) });
  return parseExactly(await (await send(apiUrl(["sql"]), { method: "POST", body, signal })).text());
}

/** @param {Cell[]} cells */
function columnStyle(cells) {
  const texts = cells.filter((cell) => typeof cell === "string");
  if (texts.length === 0) return "number";
  return texts.some((text) => text.length > 40) ? "prose" : "text";
}

/** @param {Cell} cell */
function showCell(cell) {
  if (cell === null) return h("i", { class: "muted" }, "NULL");
  return typeof cell === "object" ? cell.digits : cell;
}

/**
 * @param {string} statement
 * @param {AbortSignal} signal
 */
async function results(statement, signal) {
  if (!statement) return emptyState("Write a query, or pick an example.");
  const started = performance.now();
  const { columns, rows, truncated } = await run(statement, signal);
  const problem = h("div");
  const body = new URLSearchParams({ q: statement, format: "csv" });
  const save = () =>
    download(apiUrl(["sql"]), "result.csv", { method: "POST", body }).catch((error) =>
      fill(problem, errorState(error)),
    );
  const summary = `${truncated ? "The first " : ""}${count(rows.length, "row")}, in ${duration(
    (performance.now() - started) / 1000,
  )}`;
  return [
    h(
      "div",
      { class: "row apart" },
      h("span", { class: "muted", role: "status" }, summary),
      h("button", { click: save }, "Download CSV"),
    ),
    problem,
    table(
      columns.map((heading, i) => ({
        heading,
        cell: (/** @type {Cell[]} */ row) => showCell(row[i]),
        class: columnStyle(rows.map((row) => row[i])),
      })),
      rows,
    ),
  ];
}

/** @param {AbortSignal} signal */
async function examples(signal) {
  const page = await (await send("docs/sql.md", { signal })).text();
  return h(
    "ul",
    { class: "examples" },
    page
      .split(/^### /m)
      .slice(1)
      .map((section) => {
        const statement = /```sql\n([^]*?)\n```/.exec(section)?.[1];
        const question = section.split("\n")[0].replaceAll("`", "");
        return (
          statement && h("li", {}, h("a", { href: link(["sql"], { q: statement }) }, question))
        );
      }),
  );
}

/**
 * @param {HTMLTextAreaElement} editor
 * @param {AbortSignal} signal
 */
async function schema(editor, signal) {
  const { rows } = await run(SCHEMA, signal);
  /** @param {string} name */
  const inserter = (name) =>
    h(
      "button",
      {
        class: "link",
        title: "Insert into the query",
        click: () => {
          editor.setRangeText(name, editor.selectionStart, editor.selectionEnd, "end");
          editor.focus();
        },
      },
      name,
    );
  return [...groupBy(rows, ([view]) => String(view))].map(([view, columns]) =>
    h(
      "details",
      {},
      h("summary", {}, h("code", {}, view)),
      h(
        "div",
        { class: "columns" },
        columns.map(([, name]) => inserter(String(name))),
      ),
    ),
  );
}

/** @type {import("../lib/router.js").View} */
export async function sqlView({ root, signal, setTitle }) {
  const [result, cookbook, views] = [h("div", { class: "stack" }), h("div"), h("div")];
  const nextSignal = newestOnly(signal);
  const update = () => {
    const ending = nextSignal();
    editor.value = query().get("q") ?? "";
    editor.rows = Math.min(24, Math.max(8, editor.value.split("\n").length + 1));
    load(result, ending, () => results(editor.value, ending));
  };
  const submit = () => {
    if (editor.value === (query().get("q") ?? "")) update();
    else setQuery({ q: editor.value });
  };
  const editor = h("textarea", {
    "aria-label": "SQL query",
    spellcheck: "false",
    autocapitalize: "off",
    wrap: "off",
    placeholder: "SELECT * FROM captures",
    keydown: (/** @type {KeyboardEvent} */ event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) submit();
    },
  });

  setTitle("SQL");
  fill(
    root,
    pageHeading("SQL", "One read-only statement, in SQLite's dialect"),
    h(
      "div",
      { class: "with-aside" },
      h(
        "div",
        { class: "stack" },
        editor,
        h(
          "div",
          { class: "row" },
          h("button", { class: "primary", click: submit }, "Run"),
          h("span", { class: "muted" }, "or Ctrl+Enter"),
        ),
        result,
      ),
      h("aside", { class: "card" }, h("h2", {}, "Examples"), cookbook, h("h2", {}, "Views"), views),
    ),
  );
  load(cookbook, signal, () => examples(signal));
  load(views, signal, () => schema(editor, signal));
  return update;
}
