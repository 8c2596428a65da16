// A flame graph on a canvas, with its root at the top. Its zoom is `frame` in the address.
import { actOnKey, fill, h } from "../lib/dom.js";
import { query, setQuery } from "../lib/router.js";
import { colour } from "../lib/theme.js";
import { layOut, matches, pathOf, placeName } from "./flame-layout.js";
import { FONT, newCanvas } from "./plot.js";

/** @typedef {import("./flame-layout.js").Frame} Frame */
/** @typedef {import("../lib/types.js").Call} Call */
/**
 * @typedef {object} FlameData
 * @property {Call} tree
 * @property {(call: Call) => number} weight that gives a frame its width
 * @property {(call: Call) => string} describe its figures
 * @property {(call: Call) => number} [change] from -1 to 1, to colour it by
 * @property {string} find in lower case
 */

const ROW = 18;
const LEAST_LABEL_PIXELS = 24;
const HELP = "Point at a frame to read it, and click to zoom. Or use the arrow keys, Enter and 0.";

/**
 * @param {Call} call
 * @param {FlameData} data
 * @returns {[string, number]} a colour of the style sheet, and its strength
 */
function tint(call, { find, change }) {
  if (find) return matches(call, find) ? ["series-3", 0.55] : ["series-7", 0.14];
  if (change) {
    const by = change(call);
    if (Math.abs(by) < 0.01) return ["series-7", 0.14];
    return [by > 0 ? "series-1" : "series-0", 0.15 + 0.5 * Math.abs(by)];
  }
  const hash = [...(call.module ?? "")].reduce((sum, letter) => sum + letter.charCodeAt(0), 0);
  return [`series-${call.kernel ? 1 : [0, 2, 4, 5, 6][hash % 5]}`, 0.32];
}

/** @param {Frame} frame */
function frameName({ call, parent }) {
  return parent ? placeName(call) : "all";
}

export class Flame {
  /** @type {FlameData | null} */
  #data = null;
  /** @type {Frame[]} */
  #frames = [];
  /** @type {Frame | undefined} */
  #current;
  #drawnWidth = 0;

  /** @param {AbortSignal} signal ends it */
  constructor(signal) {
    this.sheet = h("div");
    this.outline = h("div", { class: "row-frame", hidden: true });
    this.reading = h("p", { class: "reading", "aria-live": "polite" });
    this.stage = h(
      "div",
      {
        class: "flame-stage",
        tabindex: 0,
        role: "application",
        "aria-label": "Flame graph. Arrows move between frames; Enter zooms; 0 resets.",
        pointermove: (/** @type {PointerEvent} */ event) => this.#select(this.#frameAt(event)),
        click: (/** @type {MouseEvent} */ event) => this.#zoom(this.#frameAt(event)),
        keydown: (/** @type {KeyboardEvent} */ event) => this.#pressKey(event),
      },
      this.sheet,
      this.outline,
    );
    this.element = h("div", { class: "card flame", hidden: true }, this.reading, this.stage);
    const size = new ResizeObserver(() =>
      requestAnimationFrame(() => this.sheet.clientWidth !== this.#drawnWidth && this.#draw()),
    );
    size.observe(this.sheet);
    signal.addEventListener("abort", () => size.disconnect());
    addEventListener("themechange", () => this.#draw(), { signal });
  }

  /** @param {FlameData | null} data */
  show(data) {
    const before = this.#current && JSON.stringify(pathOf(this.#current));
    const depth = this.#current?.depth;
    this.#data = data;
    this.#frames = data ? layOut(data.tree, query().getAll("frame"), data.weight) : [];
    this.element.hidden = !data;
    this.#draw();
    this.#select(
      this.#frames.find((f) => f.depth === depth && JSON.stringify(pathOf(f)) === before),
    );
  }

  #draw() {
    const [data, width] = [this.#data, this.sheet.clientWidth];
    if (!data) return;
    const height = ROW * (1 + this.#frames.reduce((most, { depth }) => Math.max(most, depth), 0));
    const canvas = newCanvas(width, height, devicePixelRatio);
    /** @type {Record<string, string>} */
    const colours = {};
    canvas.font = FONT;
    for (const frame of this.#frames) {
      const [x, y, room] = [frame.x * width, frame.depth * ROW, frame.width * width];
      const [name, strength] = tint(frame.call, data);
      canvas.globalAlpha = strength;
      canvas.fillStyle = colours[name] ??= colour(name);
      canvas.fillRect(x, y, room > 2 ? room - 1 : room, ROW - 1);
      if (room < LEAST_LABEL_PIXELS) continue;
      canvas.save();
      canvas.beginPath();
      canvas.rect(x, y, room - 4, ROW);
      canvas.clip();
      canvas.globalAlpha = 1;
      canvas.fillStyle = colours.text ??= colour("text");
      canvas.fillText(frameName(frame), x + 4, y + 13);
      canvas.restore();
    }
    canvas.canvas.style.height = `${height}px`;
    fill(this.sheet, canvas.canvas);
    this.#drawnWidth = width;
  }

  /** @param {MouseEvent} event */
  #frameAt({ clientX, clientY }) {
    const { left, top, width } = this.sheet.getBoundingClientRect();
    const [share, depth] = [(clientX - left) / width, Math.floor((clientY - top) / ROW)];
    return this.#frames.find((f) => f.depth === depth && f.x <= share && share < f.x + f.width);
  }

  /** @param {Frame | undefined} frame */
  #select(frame) {
    this.#current = frame;
    this.outline.hidden = !frame;
    if (!frame) {
      fill(this.reading, h("span", { class: "muted" }, HELP));
      return;
    }
    const { call, x, width, depth } = frame;
    const module = call.function && call.module && ` in ${call.module}`;
    Object.assign(this.outline.style, {
      left: `${x * 100}%`,
      width: `${width * 100}%`,
      top: `${depth * ROW}px`,
      height: `${ROW - 1}px`,
    });
    fill(
      this.reading,
      h("span", {}, h("b", {}, frameName(frame)), module),
      h("span", {}, this.#data?.describe(call)),
    );
  }

  /** @param {Frame | undefined} frame */
  #zoom(frame) {
    if (frame) setQuery({ frame: pathOf(frame) });
  }

  /** @param {KeyboardEvent} event */
  #pressKey(event) {
    const [root] = this.#frames;
    const current = this.#current ?? root;
    const row = this.#frames.filter(({ depth }) => depth === current.depth);
    const children = this.#frames.filter(({ parent }) => parent === current);
    /** @param {Frame | null | undefined} frame */
    const moveTo = (frame) => () => {
      this.#select(frame ?? current);
      this.outline.scrollIntoView({ block: "nearest" });
    };
    actOnKey(event, {
      ArrowLeft: moveTo(row[row.indexOf(current) - 1]),
      ArrowRight: moveTo(row[row.indexOf(current) + 1]),
      ArrowUp: moveTo(current.parent),
      ArrowDown: moveTo(children.sort((a, b) => b.width - a.width)[0]),
      Enter: () => this.#zoom(current),
      0: () => this.#zoom(root),
      Escape: () => this.#zoom(root),
    });
  }
}
