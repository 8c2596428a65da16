// The SQL editor, with the views' columns and the cookbook beside it.
import { apiUrl, download, newestOnly, send } from "../lib/api.js";
import { fill, groupBy, h } from "../lib/dom.js";
import { count, duration } from "../lib/format.js";
import { link, query, setQuery } from "../lib/router.js";
import { emptyState, errorState, load } from "../lib/states.js";
import { pageHeading, table, withCode } from "../lib/widgets.js";

/** @typedef {string | number | null | {digits: string}} Cell */

const ROWS_SHOWN = 1000;
const DRAFTS_KEY = "pmudb-sql-drafts";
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

/**
 * The cookbook's questions.
 * @param {AbortSignal} signal
 */
async function readExamples(signal) {
  const page = await (await send("docs/sql.md", { signal })).text();
  return [...page.matchAll(/^### (.*)\n([^]*?)```sql\n([^]*?)\n```/gm)].map(
    ([, question, explanation, statement]) => ({
      question: question.replaceAll("`", ""),
      explanation: explanation.trim().replace(/\[([^\]]*)\]\([^)]*\)/g, "$1"),
      statement,
    }),
  );
}

/** @returns {Map<string, string>} edits that have not been run, by the statement that they began as */
function readDrafts() {
  return new Map(JSON.parse(localStorage.getItem(DRAFTS_KEY) ?? "[]"));
}

/**
 * @param {string} origin
 * @param {string} text empty to forget the draft
 */
function saveDraft(origin, text) {
  const drafts = readDrafts();
  if (text.trim() && text !== origin) drafts.set(origin, text);
  else drafts.delete(origin);
  localStorage.setItem(DRAFTS_KEY, JSON.stringify([...drafts]));
}

/** @param {[string, string][]} items each a statement for the address, and its link's text */
function statementLinks(items) {
  return h(
    "ul",
    { class: "examples" },
    items.map(([q, text]) => h("li", {}, h("a", { href: link(["sql"], { q }) }, text))),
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
  const examples = await readExamples(signal);
  const [result, views, drafts] = [
    h("div", { class: "stack" }),
    h("div"),
    h("div", { class: "stack drafts" }),
  ];
  const explanation = h("div", { class: "explanation" });
  const nextSignal = newestOnly(signal);
  const asked = () => query().get("q") ?? "";
  const stop = () => {
    nextSignal();
    result.removeAttribute("aria-busy");
    fill(result, emptyState("Stopped."));
  };
  const update = () => {
    const [ending, statement] = [nextSignal(), asked()];
    const example = examples.find((one) => one.statement === statement);
    const others = [...readDrafts()].filter(([origin]) => origin !== statement);
    editor.value = readDrafts().get(statement) ?? statement;
    editor.rows = Math.min(24, Math.max(8, editor.value.split("\n").length + 1));
    fill(
      explanation,
      example && [
        h("h2", {}, example.question),
        h("p", { class: "muted" }, withCode(example.explanation)),
      ],
    );
    fill(
      drafts,
      others.length > 0 && [
        h("h2", {}, "Your drafts"),
        statementLinks(others.map(([origin, text]) => [origin, text.slice(0, 80)])),
      ],
    );
    fill(
      result,
      h(
        "div",
        { class: "row" },
        h("span", { role: "status" }, "Running…"),
        h("button", { click: stop }, "Stop"),
      ),
    );
    load(result, ending, () => results(statement, ending));
  };
  const submit = () => {
    // From here on the history holds it.
    saveDraft(asked(), "");
    if (editor.value === asked()) update();
    else setQuery({ q: editor.value });
  };
  /** @type {HTMLTextAreaElement} */
  const editor = h("textarea", {
    "aria-label": "SQL query",
    spellcheck: "false",
    autocapitalize: "off",
    wrap: "off",
    placeholder: "SELECT * FROM captures",
    input: () => saveDraft(asked(), editor.value),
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
        explanation,
        editor,
        h(
          "div",
          { class: "row" },
          h("button", { class: "primary", click: submit }, "Run"),
          h("span", { class: "muted" }, "or Ctrl+Enter"),
        ),
        result,
      ),
      h(
        "aside",
        { class: "card" },
        drafts,
        h("h2", {}, "Examples"),
        statementLinks(examples.map(({ statement, question }) => [statement, question])),
        h("h2", {}, "Views"),
        views,
      ),
    ),
  );
  load(views, signal, () => schema(editor, signal));
  return update;
}
