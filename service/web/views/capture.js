// One capture: stacked charts over a shared timeline.
import { jumps, markButtons, timelineControls } from "../charts/controls.js";
import { Timeline } from "../charts/timeline.js";
import { apiUrl, get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { duration, localTime } from "../lib/format.js";
import { link, query, setQuery, withQuery } from "../lib/router.js";
import { downloadButton, notes, pageHeading } from "../lib/widgets.js";
import { followLive, successor } from "./capture-live.js";
import { captureExtent, captureSource, tickInterval } from "./capture-panels.js";
import { labelBadges, stateBadge } from "./captures.js";
import { chartStack } from "./chart-stack.js";
import { captureControls, readControl, startNotes } from "./control.js";
import { profileSection } from "./profile.js";
import { tasksSection } from "./tasks.js";

/** @typedef {import("../lib/types.js").Capture} Capture */

/** @param {Capture} capture */
function facts(capture) {
  return [
    stateBadge(capture.state),
    h("span", {}, localTime(capture.started_at)),
    capture.series.length > 0 &&
      h("span", {}, `${duration(capture.duration)}, every ${duration(tickInterval(capture))}`),
    capture.host && h("span", {}, capture.host),
    capture.command
      ? h("code", {}, capture.command)
      : capture.scope && h("span", {}, capture.scope),
    ...labelBadges(capture),
  ];
}

/** @param {Capture} capture */
function actions(capture) {
  const url = apiUrl(["captures", capture.id, "export"], { format: "csv" });
  const sql = `SELECT counter, cpu, device, total, min, max, unit\nFROM totals\nWHERE capture = ${
    capture.id
  }`;
  return [
    capture.scope === "machine" &&
      h("a", { class: "button", href: link(["timeline", capture.name]) }, "Timeline"),
    h("a", { class: "button", href: link(["compare"], { b: capture.id }) }, "Compare"),
    h("a", { class: "button", href: link(["sql"], { q: sql }) }, "SQL"),
    downloadButton("Download CSV", url, `capture-${capture.id}.csv`),
  ];
}

/**
 * Processes and the profile, each from when the capture has it, and the buttons that lead to them.
 * @param {Capture} capture
 * @param {Timeline} timeline
 * @param {HTMLElement} top of the charts
 * @param {AbortSignal} signal
 */
function laterSections(capture, timeline, top, signal) {
  const [element, buttons] = [h("div", { class: "stack" }), h("div")];
  /** @type {ReturnType<typeof tasksSection>} */
  let tasks = null;
  /** @type {ReturnType<typeof profileSection>} */
  let profile = null;
  const update = () => {
    tasks ??= tasksSection(
      { ...capture, route: ["captures", capture.id, "top"] },
      timeline,
      signal,
    );
    profile ??= profileSection(capture, null, timeline, signal);
    const shown = [tasks, profile].filter((section) => section !== null);
    if (shown.length !== element.children.length) {
      fill(
        element,
        shown.map((section) => section.element),
      );
      fill(buttons, jumps([{ name: "Charts", element: top }, ...shown]));
    }
    shown.forEach((section) => section.update());
  };
  return { element, jumps: buttons, update };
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
  /** @type {[Capture, import("./control.js").Control]} */
  const [capture, control] = await Promise.all([
    get(["captures", argument], {}, signal),
    readControl(signal),
  ]);
  const timeline = new Timeline(captureExtent(capture), tickInterval(capture));
  const [about, notice, marks] = [h("span"), h("div"), h("div", { class: "row marks" })];
  const charts = chartStack(captureSource(capture), timeline, signal);
  const sections = laterSections(capture, timeline, root, signal);
  const controls = captureControls(capture, control, notice);
  // An import of stacks has no counters, and folded ones have no times either.
  const hasCharts = capture.series.length > 0 || capture.sampled_events.length === 0;
  const recent = h("button", { click: () => setQuery({ from: -60, to: null }) }, "Last minute");

  const showFacts = () => {
    const kept = capture.marks.filter(({ t }) => t >= timeline.extent.from);
    fill(about, facts(capture));
    controls.update();
    recent.hidden = capture.state !== "recording";
    if (JSON.stringify(kept) === JSON.stringify(timeline.marks)) return;
    timeline.marks = kept;
    fill(marks, markButtons(timeline));
    timeline.refresh();
  };
  const changed = () => {
    // What is drawn stays, since nothing could take its place.
    if (["unreachable", "removed"].includes(capture.state)) return fill(about, facts(capture));
    timeline.extent = captureExtent(capture);
    timeline.update();
    sections.update();
    return showFacts();
  };

  setTitle(capture.name);
  fill(
    root,
    pageHeading(
      [capture.name, h("small", {}, `capture ${capture.id}`)],
      about,
      actions(capture),
      controls.other,
    ),
    notice,
    notes(startNotes.get(capture.id) ?? []),
    hasCharts && charts.controls,
    (hasCharts || capture.duration > 0) &&
      h(
        "div",
        { class: "toolbar sticky" },
        hasCharts && sections.jumps,
        controls.live,
        timelineControls(timeline, recent),
      ),
    marks,
    hasCharts && charts.parts,
    sections.element,
  );
  if (capture.state === "recording") {
    followLive(capture, signal, () => timeline.pending > 0, changed).then(() => {
      if (!capture.command && !controls.stopped) followRestart(capture, timeline, notice, signal);
    });
  }
  return () => {
    timeline.update();
    showFacts();
    charts.update();
    sections.update();
  };
}
