// All captures of a name, joined on the wall clock.
import { jumps, markButtons, timelineControls } from "../charts/controls.js";
import { Timeline } from "../charts/timeline.js";
import { get, pause } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { link, setQuery } from "../lib/router.js";
import { keepingPlace } from "../lib/states.js";
import { pageHeading } from "../lib/widgets.js";
import { captureSource, tickInterval } from "./capture-panels.js";
import { stateBadge } from "./captures.js";
import { chartStack } from "./chart-stack.js";
import { tasksSection } from "./tasks.js";

/**
 * @typedef {object} Joined
 * @property {string} name
 * @property {boolean} recording
 * @property {number} from
 * @property {number} to
 * @property {{id: number}[]} captures
 * @property {{capture: number, from: number, to: number, offset: number}[]} pieces
 * @property {import("../charts/plot.js").Mark[]} marks
 */

const POLL_MS = 2000;
const PIECES_SHOWN = 8;
/** A recording that has no tasks after this many seconds is taken to record none. */
const FIRST_TASKS_S = 10;

/** @param {Joined} joined */
const newest = ({ captures }) => captures[captures.length - 1].id;

/**
 * Links to the part of each capture that is in the range.
 * @param {Joined} joined
 * @param {Timeline} timeline
 */
function pieceLinks({ pieces }, { range }) {
  return pieces
    .filter(({ from, to }) => to > range.from && from < range.to)
    .slice(-PIECES_SHOWN)
    .map(({ capture, from, to, offset }) => {
      const part = {
        from: range.from > from ? +(range.from - offset).toFixed(6) : null,
        to: range.to < to ? +(range.to - offset).toFixed(6) : null,
      };
      return h(
        "a",
        { href: link(["capture", capture], part), "data-key": from },
        `capture ${capture}`,
      );
    });
}

/** @type {import("../lib/router.js").View} */
export async function timelineView({ root, argument, signal, setTitle, reload }) {
  /** @type {Joined} */
  let joined = await get(["timelines", argument], {}, signal);
  /** @type {import("../lib/types.js").Capture} */
  const capture = await get(["captures", newest(joined)], {}, signal);
  const timeline = new Timeline(joined, tickInterval(capture), true);
  const source = captureSource(capture, ["timelines", argument, "query"], () => timeline.extent);
  const charts = chartStack(source, timeline, signal);
  const tasks = tasksSection(
    { ...capture, route: ["timelines", argument, "top"] },
    timeline,
    signal,
  );
  const [about, marks] = [h("span"), h("div", { class: "row marks" })];
  const recent = h("button", { click: () => setQuery({ from: -3600, to: null }) }, "Last hour");

  /** @param {string} state */
  const showFacts = (state = joined.recording ? "recording" : "not recording") =>
    keepingPlace(about, [
      stateBadge(state),
      h("span", {}, count(joined.captures.length, "capture")),
      ...pieceLinks(joined, timeline),
    ]);
  const show = () => {
    timeline.extent = joined;
    timeline.resumptions = joined.pieces.map(({ from }) => from);
    if (JSON.stringify(joined.marks) !== JSON.stringify(timeline.marks)) {
      timeline.marks = joined.marks;
      fill(marks, markButtons(timeline));
    }
    timeline.update();
    showFacts();
  };
  const gainedTasks = async () => {
    if (tasks || !joined.recording || capture.duration > FIRST_TASKS_S) return false;
    Object.assign(capture, await get(["captures", capture.id], {}, signal).catch(() => ({})));
    return !signal.aborted && capture.task_counters.length > 0;
  };
  // No stream spans a restart, so this asks.
  const follow = async () => {
    for (await pause(POLL_MS); !signal.aborted; await pause(POLL_MS)) {
      if (document.hidden || timeline.pending > 0) continue;
      const now = await get(["timelines", argument], {}, signal).catch(() => null);
      if (signal.aborted) return;
      joined = now ?? joined;
      if (!now) showFacts("unreachable");
      else if (newest(now) !== capture.id || (await gainedTasks()))
        reload(); // it may count other things
      else show();
    }
  };

  setTitle(joined.name);
  fill(
    root,
    pageHeading([joined.name, h("small", {}, "timeline")], about),
    charts.controls,
    h(
      "div",
      { class: "toolbar sticky" },
      tasks && jumps([{ name: "Charts", element: root }, tasks]),
      timelineControls(timeline, recent),
    ),
    marks,
    charts.parts,
    tasks?.element,
  );
  follow();
  return () => {
    show();
    charts.update();
    tasks?.update();
  };
}
