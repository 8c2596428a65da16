// What `serve --control` lets the user do: record, mark, stop and delete.
import { change, get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { link, query } from "../lib/router.js";
import { errorState } from "../lib/states.js";

/** @typedef {{enabled: boolean, authorized: boolean, recordings: number[]}} Control */

/** @type {Map<number, string[]>} what the recorder said of the captures that this page started */
export const startNotes = new Map();

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Control>}
 */
export function readControl(signal) {
  return get(["control"], {}, signal);
}

/**
 * A listener that does one thing at a time, and shows its failure.
 * @param {HTMLElement} problem
 * @param {() => Promise<unknown>} action
 */
function attempt(problem, action) {
  let isBusy = false;
  return async (/** @type {Event} */ event) => {
    event.preventDefault();
    if (isBusy) return;
    isBusy = true;
    fill(problem);
    await action().catch((error) => fill(problem, errorState(error)));
    isBusy = false;
  };
}

/** @param {Control} control @returns {HTMLElement | false} a way to give the token, if one is lacking */
export function unlockButton({ enabled, authorized }) {
  const click = () => dispatchEvent(new Event("unauthorized"));
  return enabled && !authorized && h("button", { click }, "Unlock control…");
}

/**
 * Records what is ticked on this machine's page, or else the default set.
 * @param {Control} control
 */
export function recordForm(control) {
  if (!control.authorized) return unlockButton(control);
  const problem = h("div");
  /** @type {(label: string, name: string, placeholder: string) => HTMLElement} */
  const field = (label, name, placeholder) =>
    h("label", { class: "field" }, label, h("input", { name, placeholder, autocomplete: "off" }));
  /** @type {(label: string, name: string) => HTMLElement} */
  const flag = (label, name) =>
    h("label", { class: "field" }, h("input", { type: "checkbox", name, checked: true }), label);
  const submit = attempt(problem, async () => {
    const given = [...new FormData(form)].filter(([, value]) => String(value).trim());
    const { id, notes } = await change("POST", ["captures"], {
      ...Object.fromEntries(
        given.map(([name, value]) => [
          name,
          ["tasks", "profile"].includes(name) || String(value).trim(),
        ]),
      ),
      events: query().getAll("e"),
      metrics: query().getAll("M"),
    });
    startNotes.set(id, notes);
    location.hash = link(["capture", id]);
  });
  /** @type {HTMLFormElement} */
  const form = h(
    "form",
    { class: "stack recorder", submit },
    h(
      "div",
      { class: "toolbar" },
      h("button", { class: "primary" }, "Record"),
      flag("Processes", "tasks"),
      flag("Functions", "profile"),
    ),
    h(
      "details",
      {},
      h("summary", { class: "muted" }, "Name, time and scope"),
      field("Name", "name", "machine"),
      field("Every", "interval", "100ms"),
      field("For", "duration", "until stopped"),
      field("CPUs", "cpus", "all"),
      field("Process", "pid", "all"),
      field("Cgroup", "cgroup", "all"),
    ),
    problem,
  );
  return form;
}

/**
 * @param {number[]} ids
 * @param {HTMLElement} problem
 * @param {(removed: number[]) => void} done is also told of those before a failure
 */
export function deleteButton(ids, problem, done) {
  const what = ids.length === 1 ? `capture ${ids[0]}` : count(ids.length, "capture");
  const click = attempt(problem, async () => {
    if (!confirm(`Delete ${what} for good?`)) return;
    const removed = [];
    try {
      for (const id of ids) {
        await change("DELETE", ["captures", id]);
        removed.push(id);
      }
    } finally {
      if (removed.length > 0) done(removed);
    }
  });
  return h("button", { click, disabled: ids.length === 0 }, "Delete");
}

/**
 * @param {import("../lib/types.js").Capture} capture
 * @param {Control} control
 * @param {HTMLElement} problem
 */
export function captureControls(capture, control, problem) {
  const { id } = capture;
  const text = h("input", {
    name: "mark",
    placeholder: "Mark this moment",
    "aria-label": "A mark's text",
    autocomplete: "off",
  });
  const submit = attempt(problem, async () => {
    await change("POST", ["captures", id, "marks"], {
      text: text.value.trim() || `mark ${capture.marks.length + 1}`,
    });
    text.value = "";
  });
  const click = attempt(problem, () => {
    controls.stopped = true;
    return change("POST", ["captures", id, "stop"]);
  });
  const live = h(
    "div",
    { class: "row" },
    h("form", { class: "joined", submit }, text, h("button", {}, "Mark")),
    control.recordings.includes(id) && h("button", { class: "primary", click }, "Stop"),
  );
  const remove = deleteButton([id], problem, () => location.replace(link(["captures"])));
  const controls = {
    live: control.authorized && live,
    other: control.authorized ? remove : unlockButton(control),
    /** Whether the user ended it. */
    stopped: false,
    update() {
      live.hidden = capture.state !== "recording";
      remove.hidden = !["complete", "interrupted"].includes(capture.state);
    },
  };
  return controls;
}
