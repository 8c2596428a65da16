// A row for each CPU, coloured by value: readable where dozens of lines are not.
import { fill } from "../lib/dom.js";
import { colour } from "../lib/theme.js";
import {
  AXIS_WIDTH,
  FONT,
  LOW_COVERAGE,
  RIGHT_GAP,
  newCanvas,
  timeTicks,
  valueSpan,
} from "./plot.js";

const TIME_AXIS_HEIGHT = 18;
const SHADES = 256;
/** The least height and width of a value. */
export const CELL_PIXELS = 3;

/** @type {Uint32Array | null} */
let themeShades = null;
addEventListener("themechange", () => (themeShades = null));

/** The theme's scale as a pixel for each shade, and then one for estimates. */
function palette() {
  const canvas = newCanvas(SHADES + 1, 1);
  const gradient = canvas.createLinearGradient(0, 0, SHADES, 0);
  [0, 1, 2, 3].forEach((stop) => gradient.addColorStop(stop / 3, colour(`heat-${stop}`)));
  canvas.fillStyle = gradient;
  canvas.fillRect(0, 0, SHADES, 1);
  canvas.fillStyle = colour("estimate");
  canvas.fillRect(SHADES, 0, 1, 1);
  return new Uint32Array(canvas.getImageData(0, 0, SHADES + 1, 1).data.buffer);
}

/**
 * The step that each column of pixels shows, or -1.
 * @param {import("./plot.js").PlotData} data
 * @param {import("./plot.js").Range} range
 * @param {number} width
 */
function columnSteps({ starts, t }, { from, to }, width) {
  const steps = new Int32Array(width).fill(-1);
  /** @param {number} time */
  const x = (time) => Math.round(Math.max(0, (time - from) / (to - from)) * width);
  t.forEach((end, i) => {
    const left = x(starts[i]);
    if (end >= from) steps.fill(i, left, Math.max(x(end), left + 1));
  });
  return steps;
}

/**
 * A few rows of pixels for each line, of which the lowest flags an estimate. Gaps stay transparent.
 * @param {import("./plot.js").PlotData} data
 * @param {Int32Array} steps of the columns
 */
function cells(data, steps) {
  const { low, high } = valueSpan(data);
  const shades = (themeShades ??= palette());
  const [width, scale] = [steps.length, (SHADES - 1) / (high - low || 1)];
  const image = new ImageData(width, data.lines.length * CELL_PIXELS);
  const pixels = new Uint32Array(image.data.buffer);
  let hasGap = false;
  data.lines.forEach(({ values, coverage }, row) => {
    const top = row * CELL_PIXELS * width;
    const bottom = top + (CELL_PIXELS - 1) * width;
    for (let x = 0; x < width; x++) {
      const value = steps[x] < 0 ? null : values[steps[x]];
      if (value === null) hasGap = true;
      else pixels[top + x] = shades[Math.round((value - low) * scale)];
    }
    for (let at = top + width; at <= bottom; at += width) pixels.copyWithin(at, top, top + width);
    for (let x = 0; coverage && x < width; x++) {
      if (pixels[top + x] && (coverage[steps[x]] ?? 1) < LOW_COVERAGE)
        pixels[bottom + x] = shades[SHADES];
    }
  });
  return { image, hasGap };
}

/**
 * @param {CanvasRenderingContext2D} canvas
 * @param {import("./plot.js").Area} area
 * @param {import("./plot.js").PlotData} data
 * @param {import("./plot.js").Range} range
 */
function drawCells(canvas, area, data, range) {
  const { image, hasGap } = cells(data, columnSteps(data, range, Math.max(1, area.w)));
  const sheet = newCanvas(image.width, image.height);
  sheet.putImageData(image, 0, 0);
  if (hasGap) drawHatching(canvas, area);
  canvas.imageSmoothingEnabled = false;
  canvas.drawImage(sheet.canvas, area.x, area.y, area.w, area.h);
}

/**
 * What shows through where nothing was measured, so that a gap is no shade of the scale.
 * @param {CanvasRenderingContext2D} canvas
 * @param {import("./plot.js").Area} area
 */
function drawHatching(canvas, area) {
  const tile = newCanvas(6, 6);
  tile.fillStyle = colour("muted");
  for (let i = 0; i < 6; i++) tile.fillRect(i, 5 - i, 1, 1);
  canvas.fillStyle = /** @type {CanvasPattern} */ (canvas.createPattern(tile.canvas, "repeat"));
  canvas.fillRect(area.x, area.y, area.w, area.h);
}

/**
 * @param {CanvasRenderingContext2D} canvas
 * @param {import("./plot.js").Area} area
 * @param {import("./plot.js").PlotData} data
 * @param {import("./plot.js").Range} range
 */
function drawAxes(canvas, area, { lines }, range) {
  const rowHeight = area.h / lines.length;
  const every = 2 ** Math.max(0, Math.ceil(Math.log2(14 / rowHeight)));
  canvas.font = FONT;
  canvas.fillStyle = colour("muted");
  canvas.textAlign = "right";
  for (let row = 0; row < lines.length; row += every) {
    const y = Math.max(9, (row + 0.5) * rowHeight + 4);
    canvas.fillText(lines[row].label, area.x - 6, y, area.x - 8);
  }
  canvas.textAlign = "center";
  for (const { v, label } of timeTicks(range, area.w)) {
    const x = area.x + ((v - range.from) / (range.to - range.from)) * area.w;
    canvas.fillText(label, Math.min(x, area.x + area.w - 12), area.h + 15);
  }
  canvas.textAlign = "left";
}

/**
 * @param {HTMLElement} element
 * @returns {import("./plot.js").Plot}
 */
export function heatPlot(element) {
  const area = () => ({
    x: AXIS_WIDTH,
    y: 0,
    w: element.clientWidth - AXIS_WIDTH - RIGHT_GAP,
    h: element.clientHeight - TIME_AXIS_HEIGHT,
  });

  return {
    draw(data, range) {
      const height = data.lines.length * Math.max(CELL_PIXELS, Math.ceil(132 / data.lines.length));
      element.style.height = `${height + TIME_AXIS_HEIGHT}px`;
      const box = area();
      const canvas = newCanvas(element.clientWidth, element.clientHeight, devicePixelRatio);
      drawCells(canvas, box, data, range);
      drawAxes(canvas, box, data, range);
      canvas.canvas.className = "heat";
      fill(element, canvas.canvas);
    },
    area,
    destroy() {
      element.style.height = "";
      fill(element);
    },
  };
}
