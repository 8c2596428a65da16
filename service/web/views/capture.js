// One capture: stacked charts over a shared timeline.
import { timelineControls } from "../charts/controls.js";
import { Timeline } from "../charts/timeline.js";
import { apiUrl, get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { duration, localTime } from "../lib/format.js";
import { link, query, setQuery, withQuery } from "../lib/router.js";
import { downloadButton, pageHeading } from "../lib/widgets.js";
import { followLive, successor } from "./capture-live.js";
import { captureSource, tickInterval } from "./capture-panels.js";
import { stateBadge } from "./captures.js";
import { chartStack } from "./chart-stack.js";
import { tasksSection } from "./tasks.js";

/** @typedef {import("../lib/types.js").Capture} Capture */

/** @param {Capture} capture */
function facts(capture) {
  return [
    stateBadge(capture.state),
    h("span", {}, localTime(capture.started_at)),
    h("span", {}, `${duration(capture.duration)}, every ${duration(tickInterval(capture))}`),
    capture.host && h("span", {}, capture.host),
    capture.command
      ? h("code", {}, capture.command)
      : capture.scope && h("span", {}, capture.scope),
  ];
}

/** @param {Capture} capture */
function actions(capture) {
  const url = apiUrl(["captures", capture.id, "export"], { format: "csv" });
  const sql = `SELECT counter, cpu, device, total, min, max, unit\nFROM totals\nWHERE capture = ${
    capture.id
  }`;
  return [
    h("a", { class: "button", href: link(["compare"], { b: capture.id }) }, "Compare"),
    h("a", { class: "button", href: link(["sql"], { q: sql }) }, "SQL"),
    downloadButton("Download CSV", url, `capture-${capture.id}.csv`),
  ];
}

/** @param {Timeline} timeline */
function markButtons(timeline) {
  const { marks } = timeline;
  /** @param {number} t */
  const zoom = (t) => {
    const next = marks.find((mark) => mark.t > t)?.t;
    if (t >= timeline.extent.to) timeline.zoomNear({ from: t, to: t });
    else setQuery({ from: t, to: next });
  };
  return [
    marks.length > 0 && "Marks",
    ...marks.map(({ t, text }) =>
      h("button", { title: "Zoom from this mark to the next", click: () => zoom(t) }, text),
    ),
  ];
}

/**
 * Buttons that scroll to the parts of a long page.
 * @param {[string, HTMLElement][]} parts
 */
function jumps(parts) {
  return (
    parts.length > 1 &&
    h(
      "div",
      { class: "joined" },
      parts.map(([name, part]) => h("button", { click: () => part.scrollIntoView() }, name)),
    )
  );
}

/**
 * Goes on to the capture that takes over, unless the user is looking into this one.
 * @param {Capture} capture
 * @param {Timeline} timeline
 * @param {HTMLElement} notice
 * @param {AbortSignal} signal
 */
async function followRestart(capture, timeline, notice, signal) {
  const next = await successor(capture, signal);
  if (!next) return;
  const from = Number(query().get("from"));
  const href = withQuery(link(["capture", next.id]), {
    from: from < 0 ? from : null,
    to: null,
    pid: null,
    tid: null,
  });
  if (timeline.follows && from <= 0) location.hash = href;
  else
    fill(
      notice,
      h("p", { class: "note" }, "It goes on in ", h("a", { href }, `capture ${next.id}`), "."),
    );
}

/** @type {import("../lib/router.js").View} */
export async function captureView({ root, argument, signal, setTitle }) {
  /** @type {Capture} */
  const capture = await get(["captures", argument], {}, signal);
  const extent = () => ({ from: (capture.kept_from_ns ?? 0) / 1e9, to: capture.duration });
  const timeline = new Timeline(extent(), tickInterval(capture));
  const [about, notice, marks] = [h("span"), h("div"), h("div", { class: "row marks" })];
  const charts = chartStack(captureSource(capture), timeline, signal);
  const sections = [tasksSection(capture, timeline, signal)].filter((section) => section !== null);
  const recent = h("button", { click: () => setQuery({ from: -60, to: null }) }, "Last minute");

  const showFacts = () => {
    const kept = capture.marks.filter(({ t }) => t >= timeline.extent.from);
    fill(about, facts(capture));
    recent.hidden = capture.state !== "recording";
    if (JSON.stringify(kept) === JSON.stringify(timeline.marks)) return;
    timeline.marks = kept;
    fill(marks, markButtons(timeline));
    timeline.refresh();
  };
  const changed = () => {
    // What is drawn stays, since nothing could take its place.
    if (["unreachable", "removed"].includes(capture.state)) return fill(about, facts(capture));
    timeline.extent = extent();
    timeline.update();
    return showFacts();
  };

  setTitle(capture.name);
  fill(
    root,
    pageHeading([capture.name, h("small", {}, `capture ${capture.id}`)], about, actions(capture)),
    notice,
    charts.controls,
    h(
      "div",
      { class: "toolbar sticky" },
      jumps([
        ["Charts", root],
        ...sections.map(
          ({ name, element }) => /** @type {[string, HTMLElement]} */ ([name, element]),
        ),
      ]),
      timelineControls(timeline, recent),
    ),
    marks,
    charts.parts,
    sections.map(({ element }) => element),
  );
  if (capture.state === "recording") {
    followLive(capture, signal, () => timeline.pending > 0, changed).then(() => {
      if (!capture.command) followRestart(capture, timeline, notice, signal);
    });
  }
  return () => {
    timeline.update();
    showFacts();
    [charts, ...sections].forEach(({ update }) => update());
  };
}
