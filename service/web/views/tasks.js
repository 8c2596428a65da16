// Who caused the counts of a range: a stacked chart of the top few, and a table.
import { followRange } from "../charts/follow.js";
import { Panel } from "../charts/panel.js";
import { apiUrl, get, getUrl, newestOnly } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { exact, quantity } from "../lib/format.js";
import { query, queryKey, setQuery } from "../lib/router.js";
import { notes, queryMenu, table } from "../lib/widgets.js";

/**
 * A capture's task counters, and the `top` route of it or of its timeline.
 * @typedef {Pick<import("../lib/types.js").Capture, "task_counters"> & {route: (string | number)[]}} Tasks
 */
/** @typedef {import("../charts/timeline.js").Timeline} Timeline */
/**
 * @typedef {object} Task
 * @property {string} comm
 * @property {number | null} pid
 * @property {number | null} tid
 * @property {string | null} command
 * @property {Record<string, number | null>} totals
 * @property {string[]} partial
 * @property {(number | null)[]} trend
 */

const CHARTED = 6;
const ROWS_AT_FIRST = 15;
const MOST_POINTS = 300;

/** The task that the address selects, in the routes' words. */
export function chosenTask() {
  return { pid: query().get("pid"), tid: query().get("tid"), comm: query().get("comm") };
}

/** @param {Task} task @returns {ReturnType<typeof chosenTask>} what selects its row */
function selector({ comm, pid, tid }) {
  if (pid === null || query().get("tasks") === "name") return { pid: null, tid: null, comm };
  return { pid: String(pid), tid: tid === null ? null : String(tid), comm: null };
}

/** @param {Task} task */
function taskLabel({ comm, pid, tid }) {
  return `${comm} ${tid ?? pid ?? ""}`.trim();
}

/** @param {Tasks} tasks @returns {Tasks["task_counters"]} with the one that sorts first */
function sortedCounters({ task_counters: counters }) {
  const first = counters.find(({ counter }) => counter === query().get("sort")) ?? counters[0];
  return [first, ...counters.filter((other) => other !== first)];
}

/** @param {Timeline} timeline */
function ranking(timeline) {
  return { by: query().get("tasks") ?? "process", ...timeline.bounds };
}

/**
 * @param {Tasks} tasks
 * @param {Timeline} timeline
 * @returns {import("../charts/panel.js").PanelSpec}
 */
function chartSpec(tasks, timeline) {
  const [{ counter, kind, unit }] = sortedCounters(tasks);
  // Levels such as memory do not add up.
  const stacked = kind === "delta";
  return {
    title: `Most ${counter}`,
    shape: stacked ? "stack" : "lines",
    async fetch(_, points, signal) {
      const how = { counter, limit: CHARTED, points: Math.min(points, MOST_POINTS) };
      const url = apiUrl(tasks.route, { ...ranking(timeline), ...how });
      /** @type {{from: number, t: number[], rows: Task[], all: Task}} */
      const { from, t, rows, all } = await getUrl(url, signal);
      const lines = rows.map((row) => ({ label: taskLabel(row), values: row.trend }));
      return {
        t,
        starts: t.map((end, i) =>
          Math.max(t[i - 1] ?? from, ...timeline.resumptions.filter((at) => at < end)),
        ),
        unit: stacked ? `${unit ?? ""}/s` : unit,
        note: stacked ? "for each second, stacked" : "",
        urls: [url],
        lines: stacked ? [...lines, { label: "all", values: all.trend, colour: "border" }] : lines,
      };
    },
  };
}

/** @param {Task} task */
function chooser(task) {
  const selects = selector(task);
  const pressed = JSON.stringify(selects) === JSON.stringify(chosenTask());
  return h(
    "button",
    {
      class: "link",
      "aria-pressed": String(pressed),
      "data-key": JSON.stringify([task.comm, selects]),
      title: task.command,
      click: () => setQuery(pressed ? { pid: null, tid: null, comm: null } : selects),
    },
    task.comm,
  );
}

/**
 * @param {Tasks} tasks
 * @param {string} heading
 * @param {Task[]} rows
 */
function taskTable(tasks, heading, rows) {
  const [sorting] = sortedCounters(tasks);
  /** @type {import("../lib/widgets.js").Column<Task>[]} */
  const ids = [{ heading: "PID", cell: ({ pid }) => pid, class: "number" }];
  if (rows.some(({ tid }) => tid !== null))
    ids.push({ heading: "TID", cell: ({ tid }) => tid, class: "number" });
  return table(
    [
      { heading, cell: chooser, class: "first" },
      ...ids,
      ...tasks.task_counters.map(({ counter, unit }) => ({
        heading: counter,
        class: "number",
        sort: {
          by: () => setQuery({ sort: counter }),
          order: counter === sorting.counter ? "descending" : null,
        },
        cell: (/** @type {Task} */ { totals: { [counter]: total }, partial }) =>
          h(
            "span",
            { title: total === null ? "Not measured" : exact(total, unit) },
            partial.includes(counter) && "> ",
            quantity(total, unit),
          ),
      })),
    ],
    rows,
  );
}

/**
 * @param {Tasks} tasks
 * @param {Timeline} timeline
 * @param {AbortSignal} signal
 */
async function tables(tasks, timeline, signal) {
  const { pid } = chosenTask();
  const limit = Number(query().get("rows")) || ROWS_AT_FIRST;
  const counter = sortedCounters(tasks).map((one) => one.counter);
  const asked = { ...ranking(timeline), counter, limit, points: 1 };
  const { route } = tasks;
  const [top, threads] = await Promise.all([
    get(route, asked, signal),
    pid && asked.by === "process" && get(route, { ...asked, by: "thread", pid }, signal),
  ]);
  const more = () => setQuery({ rows: limit * 4 }, { replace: true });
  const isPartial = top.rows.some((/** @type {Task} */ row) => row.partial.length > 0);
  return [
    top.rows.length === 0
      ? h("p", { class: "muted" }, "No task did anything in this range.")
      : taskTable(tasks, { name: "Program", thread: "Thread" }[asked.by] ?? "Process", top.rows),
    threads && threads.total > 1 && taskTable(tasks, `Threads of ${pid}`, threads.rows),
    h(
      "div",
      { class: "row" },
      (top.next || threads?.next) && h("button", { click: more, "data-key": "more" }, "Show more"),
      h(
        "span",
        { class: "muted hint" },
        `${top.rows.length} of ${top.total}. `,
        isPartial && "A figure after > is unknown for part of its row.",
      ),
    ),
    ...notes(top.notes),
  ];
}

/**
 * @param {Tasks} tasks
 * @param {Timeline} timeline
 * @param {AbortSignal} signal
 */
export function tasksSection(tasks, timeline, signal) {
  if (tasks.task_counters.length === 0) return null;
  const [chart, list] = [h("div"), h("div", { class: "stack" })];
  const by = queryMenu("A row for each", "tasks", [
    ["", "Process"],
    ["thread", "Thread"],
    ["name", "Program"],
  ]);
  const nextChart = newestOnly(signal);
  let charted = "";

  const element = h(
    "section",
    { class: "stack part tasks" },
    h("div", { class: "toolbar" }, h("h2", {}, "Processes"), by.element),
    chart,
    list,
  );
  const names = ["tasks", "sort", "rows", "pid", "tid", "comm"];
  const updateList = followRange(list, names, timeline, signal, (ending) =>
    tables(tasks, timeline, ending),
  );

  return {
    name: "Processes",
    element,
    update() {
      by.sync();
      updateList();
      if (charted === queryKey("tasks", "sort")) return;
      charted = queryKey("tasks", "sort");
      fill(chart, new Panel(chartSpec(tasks, timeline), timeline, nextChart()).element);
    },
  };
}
