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
const LEAST_ROW_HEIGHT = 3;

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
 * @param {import("./plot.js").Line} line
 * @param {number} index
 */
function isEstimate({ values, coverage }, index) {
  return values[index] !== null && (coverage?.[index] ?? 1) < LOW_COVERAGE;
}

/**
 * A column for each step, and a few pixels of it for each line, of which the lowest flags an
 * estimate. Gaps stay transparent.
 * @param {import("./plot.js").PlotData} data
 */
function cells(data) {
  const { low, high } = valueSpan(data);
  const shades = palette();
  const [width, height] = [data.t.length, data.lines.length * LEAST_ROW_HEIGHT];
  const canvas = newCanvas(width, height);
  const image = canvas.createImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  data.lines.forEach((line, row) =>
    line.values.forEach((value, i) => {
      if (value === null) return;
      const shade = Math.round(((value - low) / (high - low || 1)) * (SHADES - 1));
      for (let y = 0; y < LEAST_ROW_HEIGHT; y++) {
        const flags = y === LEAST_ROW_HEIGHT - 1 && isEstimate(line, i);
        pixels[(row * LEAST_ROW_HEIGHT + y) * width + i] = shades[flags ? SHADES : shade];
      }
    }),
  );
  canvas.putImageData(image, 0, 0);
  return canvas.canvas;
}

/**
 * @param {CanvasRenderingContext2D} canvas
 * @param {import("./plot.js").Area} area
 * @param {import("./plot.js").PlotData} data
 * @param {import("./plot.js").Range} range
 */
function drawCells(canvas, area, data, { from, to }) {
  const image = cells(data);
  /** @param {number} t */
  const x = (t) => Math.round(area.x + Math.min(1, Math.max(0, (t - from) / (to - from))) * area.w);
  canvas.imageSmoothingEnabled = false;
  data.t.forEach((end, i) => {
    const left = x(data.starts[i]);
    if (data.starts[i] >= to) return;
    canvas.drawImage(image, i, 0, 1, image.height, left, 0, x(end) - left || 1, area.h);
  });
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
      const height =
        data.lines.length * Math.max(LEAST_ROW_HEIGHT, Math.ceil(132 / data.lines.length));
      element.style.height = `${height + TIME_AXIS_HEIGHT}px`;
      const box = area();
      const canvas = newCanvas(element.clientWidth, element.clientHeight, devicePixelRatio);
      drawHatching(canvas, box);
      if (data.t.length > 0) drawCells(canvas, box, data, range);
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
