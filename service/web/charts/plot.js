// What the line chart and the heat map share: geometry, the time axis, marks and coverage.
import { h } from "../lib/dom.js";
import { clockTime, moment } from "../lib/format.js";
import { colour } from "../lib/theme.js";

/** @typedef {{from: number, to: number, wall?: boolean}} Range in seconds; if wall, of Unix time */
/** @typedef {{t: number, text: string}} Mark */
/**
 * @typedef {object} Line
 * @property {string} label
 * @property {(number | null)[]} values
 * @property {(number | null)[]} [coverage]
 * @property {string} [colour] of the style sheet, in place of the one for its position
 */
/**
 * @typedef {object} PlotData
 * @property {number[]} starts of the steps; one that is past the end before it leaves a hole
 * @property {number[]} t their ends
 * @property {string | null} unit
 * @property {Line[]} lines
 * @property {boolean} [unfinished] whether the last value is a sum over only part of a step
 */
/** @typedef {{x: number, y: number, w: number, h: number}} Area */
/**
 * @typedef {object} Plot
 * @property {(data: PlotData, range: Range) => void} draw
 * @property {() => Area} area
 * @property {() => void} destroy
 */

export const AXIS_WIDTH = 74;
export const RIGHT_GAP = 14;
export const FONT = "11px system-ui, sans-serif";
/** Below this a value is flagged as an estimate. */
export const LOW_COVERAGE = 0.95;

/** Of the strip that flags estimates. It lies under the plot, so that it hides no value. */
const STRIP_HEIGHT = 3;
const CLOCK_STEPS = [15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200];

/**
 * @param {PlotData} data
 * @param {number} index
 */
export function lineColour({ lines }, index) {
  return colour(lines[index].colour ?? `series-${index % 8}`);
}

/**
 * @param {number} width
 * @param {number} height
 * @param {number} density pixels to a unit of those
 */
export function newCanvas(width, height, density = 1) {
  const element = h("canvas", { width: width * density, height: height * density });
  const canvas = /** @type {CanvasRenderingContext2D} */ (element.getContext("2d"));
  canvas.scale(density, density);
  return canvas;
}

/**
 * The step that holds a time, or -1.
 * @param {PlotData} data
 * @param {number} time
 */
export function stepAt({ starts, t }, time) {
  const index = t.findIndex((end) => end >= time);
  return index >= 0 && starts[index] <= time ? index : -1;
}

/** @type {WeakMap<Line[], {low: number, high: number}>} a legend asks at each move of the cursor */
const spans = new WeakMap();

/**
 * The lowest and highest value, with zero between them.
 * @param {{lines: Line[]}} data
 */
export function valueSpan({ lines }) {
  const known = spans.get(lines);
  if (known) return known;
  let [low, high] = [0, 0];
  for (const { values } of lines) {
    for (let i = 0; i < values.length; i++) {
      const value = values[i] ?? 0;
      if (value < low) low = value;
      if (value > high) high = value;
    }
  }
  spans.set(lines, { low, high });
  return { low, high };
}

/**
 * Round moments for an axis of that many pixels.
 * @param {Range} range
 * @param {number} pixels
 */
export function timeTicks({ from, to, wall }, pixels) {
  const least = (to - from) / Math.max(2, pixels / 90);
  const power = 10 ** Math.floor(Math.log10(least));
  const step =
    least <= 10
      ? ([1, 2, 5].find((factor) => factor * power >= least) ?? 10) * power
      : (CLOCK_STEPS.find((size) => size >= least) ?? Math.ceil(least / 86400) * 86400);
  // Hours and days are round in the local zone.
  const zone = wall ? new Date(from * 1000).getTimezoneOffset() * 60 : 0;
  const ticks = [];
  for (let i = Math.ceil((from - zone) / step); i * step + zone <= to && ticks.length < 100; i++) {
    const v = i * step + zone;
    ticks.push({ v, label: wall ? clockTime(v, step, false) : moment(v, step) });
  }
  return ticks;
}

/**
 * The lowest coverage of the values in each step. A gap is not an estimate, so it does not count.
 * @param {PlotData} data
 */
export function stepCoverage({ t, lines }) {
  const lowest = t.map(() => 1);
  for (const { values, coverage } of lines) {
    coverage?.forEach((share, i) => {
      if (values[i] !== null) lowest[i] = Math.min(lowest[i], share ?? 1);
    });
  }
  return lowest;
}

/**
 * A layer with the marks, and the strip that flags estimates; null if it would be empty.
 * @param {HTMLElement} stage that it covers
 * @param {Area} area
 * @param {PlotData} data
 * @param {Range} range
 * @param {Mark[]} marks
 */
export function annotations(stage, area, data, { from, to }, marks) {
  const estimated = stepCoverage(data).flatMap((share, i) => (share < LOW_COVERAGE ? i : []));
  const shown = marks.filter(({ t }) => t >= from && t <= to);
  if (estimated.length + shown.length === 0) return null;
  const canvas = newCanvas(stage.clientWidth, stage.clientHeight, devicePixelRatio);
  /** @param {number} t */
  const x = (t) => area.x + ((t - from) / (to - from)) * area.w;
  canvas.beginPath();
  canvas.rect(area.x, area.y, area.w, area.h + 1 + STRIP_HEIGHT);
  canvas.clip();

  canvas.fillStyle = colour("estimate");
  for (const i of estimated) {
    const left = x(data.starts[i]);
    canvas.fillRect(left, area.y + area.h + 1, x(data.t[i]) - left + 0.5, STRIP_HEIGHT);
  }

  canvas.font = FONT;
  canvas.setLineDash([4, 3]);
  let free = area.x;
  for (const mark of shown) {
    const at = Math.round(x(mark.t)) + 0.5;
    const text = mark.text.slice(0, 32);
    const { width } = canvas.measureText(text);
    const left = at + width + 8 > area.x + area.w ? at - width - 7 : at + 1;
    canvas.strokeStyle = colour("mark");
    canvas.beginPath();
    canvas.moveTo(at, area.y);
    canvas.lineTo(at, area.y + area.h);
    canvas.stroke();
    if (left < free) continue;
    canvas.fillStyle = colour("surface");
    canvas.fillRect(left, area.y, width + 6, 14);
    canvas.fillStyle = colour("mark");
    canvas.fillText(text, left + 3, area.y + 11);
    free = left + width + 8;
  }
  return canvas.canvas;
}
