// A row for each CPU, coloured by value: readable where dozens of lines are not.
import { fill } from "../lib/dom.js";
import { colour } from "../lib/theme.js";
import { AXIS_WIDTH, FONT, RIGHT_GAP, newCanvas, timeTicks, valueSpan } from "./plot.js";

const TIME_AXIS_HEIGHT = 18;
const SHADES = 256;

/** The theme's scale, as a pixel for each shade. */
function palette() {
  const canvas = newCanvas(SHADES, 1);
  const gradient = canvas.createLinearGradient(0, 0, SHADES, 0);
  [0, 1, 2, 3].forEach((stop) => gradient.addColorStop(stop / 3, colour(`heat-${stop}`)));
  canvas.fillStyle = gradient;
  canvas.fillRect(0, 0, SHADES, 1);
  return new Uint32Array(canvas.getImageData(0, 0, SHADES, 1).data.buffer);
}

/**
 * A pixel for each value. Gaps stay transparent.
 * @param {import("./plot.js").PlotData} data
 */
function cells(data) {
  const { low, high } = valueSpan(data);
  const shades = palette();
  const canvas = newCanvas(data.t.length, data.lines.length);
  const image = canvas.createImageData(data.t.length, data.lines.length);
  const pixels = new Uint32Array(image.data.buffer);
  data.lines.forEach((line, row) =>
    line.values.forEach((value, i) => {
      if (value === null) return;
      const share = (value - low) / (high - low || 1);
      pixels[row * data.t.length + i] = shades[Math.round(share * (SHADES - 1))];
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
    canvas.fillText(label, Math.min(x, area.x + area.w - 12), area.h + 14);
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
      const height = Math.min(Math.max(data.lines.length * 4, 132), 400);
      element.style.height = `${height + TIME_AXIS_HEIGHT}px`;
      const box = area();
      const canvas = newCanvas(element.clientWidth, element.clientHeight, devicePixelRatio);
      const scale = box.w / (range.to - range.from);
      canvas.imageSmoothingEnabled = false;
      if (data.t.length > 0 && data.lines.length > 0) {
        canvas.drawImage(
          cells(data),
          box.x + (data.t[0] - data.step - range.from) * scale,
          0,
          data.t.length * data.step * scale,
          box.h,
        );
      }
      canvas.clearRect(0, 0, box.x, box.h);
      canvas.clearRect(box.x + box.w, 0, RIGHT_GAP + 1, box.h);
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
