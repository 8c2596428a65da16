// One chart of a stack: it fetches its own data when in sight, and follows the stack's timeline.
import { newestOnly } from "../lib/api.js";
import { actOnKey, fill, h } from "../lib/dom.js";
import { shortUnit } from "../lib/format.js";
import { errorState } from "../lib/states.js";
import { badge, curlLines } from "../lib/widgets.js";
import { CELL_PIXELS, heatPlot } from "./heatmap.js";
import { heatLegend, lineLegend } from "./legend.js";
import { linePlot } from "./lines.js";
import { LOW_COVERAGE, annotations, stepAt, stepCoverage } from "./plot.js";

/** @typedef {import("./plot.js").PlotData & {note: string, urls: string[], notes?: string[]}} PanelData */
/**
 * @typedef {object} PanelSpec
 * @property {string} title
 * @property {"lines" | "heat" | "stack"} shape
 * @property {(range: import("./plot.js").Range, points: number, signal: AbortSignal)
 *   => Promise<PanelData>} fetch
 * @property {() => void} [remove]
 */

const SHORTEST_DRAG_PIXELS = 6;
const LINE_STEP_PIXELS = 1.5;

export class Panel {
  /** @type {PanelData | undefined} */
  #data;
  /** @type {number | null} */
  #row = null;
  /** @type {number | null} */
  #dragFrom = null;
  #stale = true;
  #inSight = false;
  #drawnSize = "";

  /**
   * @param {PanelSpec} spec
   * @param {import("./timeline.js").Timeline} timeline
   * @param {AbortSignal} signal ends it
   */
  constructor(spec, timeline, signal) {
    this.spec = spec;
    this.timeline = timeline;
    this.nextSignal = newestOnly(signal);
    this.note = h("span", { class: "muted" });
    this.legend = h("div", { class: "legend" });
    this.problem = h("div", { class: "problem" });
    this.source = h("div", { class: "source stack", hidden: true });
    this.rowFrame = h("div", { class: "row-frame", hidden: true });
    this.cursor = h("div", { class: "cursor", hidden: true });
    this.selection = h("div", { class: "selection", hidden: true });
    this.canvas = h("div", { class: "canvas" });
    this.overlay = h("div", { class: "overlay" });
    this.plot =
      spec.shape === "heat" ? heatPlot(this.canvas) : linePlot(this.canvas, spec.shape === "stack");
    this.stage = this.#makeStage();
    this.element = h(
      "section",
      { class: "panel", "aria-busy": "true" },
      h(
        "div",
        { class: "panel-heading" },
        h("h3", {}, spec.title),
        this.note,
        this.legend,
        h(
          "div",
          { class: "tools" },
          this.#sourceButton(),
          spec.remove &&
            h("button", { click: spec.remove, "aria-label": `Remove ${spec.title}` }, "×"),
        ),
      ),
      this.stage,
      this.problem,
      this.source,
    );
    this.#watch(signal);
  }

  /** @param {AbortSignal} signal */
  #watch(signal) {
    const sight = new IntersectionObserver(
      (entries) => {
        this.#inSight = entries.at(-1)?.isIntersecting ?? false;
        if (this.#stale) this.#refresh();
        else this.#showCursor();
      },
      { rootMargin: "400px" },
    );
    const size = new ResizeObserver(() => requestAnimationFrame(() => this.#fit()));
    sight.observe(this.element);
    size.observe(this.stage);
    this.timeline.addEventListener("range", () => this.#refresh(), { signal });
    this.timeline.addEventListener("cursor", () => this.#showCursor(), { signal });
    addEventListener("themechange", () => this.#draw(), { signal });
    signal.addEventListener("abort", () => {
      sight.disconnect();
      size.disconnect();
      this.#data = undefined;
      this.plot.destroy();
    });
  }

  #sourceButton() {
    /** @type {HTMLElement} */
    const button = h(
      "button",
      {
        title: "The request that gives these numbers",
        "aria-expanded": "false",
        click: () => {
          this.source.hidden = !this.source.hidden;
          button.setAttribute("aria-expanded", String(!this.source.hidden));
        },
      },
      "curl",
    );
    return button;
  }

  #makeStage() {
    return h(
      "div",
      {
        class: "stage",
        tabindex: 0,
        role: "application",
        "aria-label": `${this.spec.title}. Arrows move the cursor; plus and minus zoom; 0 resets.`,
        pointerdown: (/** @type {PointerEvent} */ event) => this.#press(event),
        pointermove: (/** @type {PointerEvent} */ event) => this.#move(event),
        pointerup: (/** @type {PointerEvent} */ event) => this.#release(event),
        pointercancel: () => this.#endDrag(),
        pointerleave: () => {
          this.#row = null;
          this.timeline.setCursor(null);
        },
        dblclick: () => this.timeline.zoomTo(null),
        keydown: (/** @type {KeyboardEvent} */ event) => this.#pressKey(event),
      },
      this.canvas,
      this.overlay,
      this.rowFrame,
      this.cursor,
      this.selection,
    );
  }

  async #refresh() {
    this.#stale = !this.#inSight;
    if (this.#stale) return;
    const signal = this.nextSignal();
    const pixels = this.spec.shape === "heat" ? CELL_PIXELS : LINE_STEP_PIXELS;
    const points = Math.min(1000, Math.max(100, Math.round(this.stage.clientWidth / pixels)));
    this.element.setAttribute("aria-busy", "true");
    try {
      const data = await this.timeline.track(this.spec.fetch(this.timeline.range, points, signal));
      signal.throwIfAborted();
      this.#data = data;
      this.#describe(data);
      this.#draw();
    } catch (error) {
      if (signal.aborted) return;
      fill(
        this.problem,
        errorState(error, () => this.#refresh()),
      );
    }
    this.element.removeAttribute("aria-busy");
  }

  /** @param {PanelData} data */
  #describe(data) {
    const lowest = stepCoverage(data).reduce((low, share) => Math.min(low, share), 1);
    const measured = data.lines.some((line) => line.values.some((value) => value !== null));
    fill(
      this.note,
      data.unit && data.unit !== "/s" && !shortUnit(data.unit) && `${data.unit} · `,
      data.note,
      " ",
      lowest < LOW_COVERAGE && badge(`coverage down to ${Math.floor(lowest * 100)}%`, "warn"),
    );
    fill(this.source, curlLines(data.urls));
    fill(this.problem, !measured && h("p", { class: "muted" }, "Nothing was measured here."));
  }

  get #size() {
    return `${this.stage.clientWidth} ${this.stage.clientHeight}`;
  }

  /** A heat map sets its own height, which is no reason to draw it again. */
  #fit() {
    if (this.#size !== this.#drawnSize) this.#draw();
  }

  #draw() {
    if (!this.#data?.lines.length) {
      this.plot.destroy();
      fill(this.overlay);
      fill(this.legend);
      return;
    }
    const { range, marks } = this.timeline;
    this.plot.draw(this.#data, range);
    this.#drawnSize = this.#size;
    fill(this.overlay, annotations(this.stage, this.plot.area(), this.#data, range, marks));
    this.#showCursor();
  }

  #showCursor() {
    const data = this.#data;
    if (!data?.lines.length || !this.#inSight) return;
    const { cursor, range } = this.timeline;
    const { x, w, h: height } = this.plot.area();
    const index = cursor === null ? null : stepAt(data, cursor);
    const isHeat = this.spec.shape === "heat";
    this.cursor.hidden = cursor === null;
    this.cursor.style.left = `${x + (((cursor ?? 0) - range.from) / (range.to - range.from)) * w}px`;
    this.rowFrame.hidden = !isHeat || cursor === null || this.#row === null;
    Object.assign(this.rowFrame.style, {
      left: `${x}px`,
      width: `${w}px`,
      top: `${((this.#row ?? 0) * height) / data.lines.length}px`,
      height: `${height / data.lines.length}px`,
    });
    fill(this.legend, isHeat ? heatLegend(data, index, this.#row) : lineLegend(data, index));
  }

  /** @param {number} time */
  #pointAt(time) {
    this.timeline.setCursor(time, this.#data?.t[stepAt(this.#data, time)]);
  }

  /** @param {KeyboardEvent} event */
  #pressKey(event) {
    const { cursor, range } = this.timeline;
    const { t = [], lines = [] } = this.#data ?? {};
    const time = cursor ?? (range.from + range.to) / 2;
    const here = t.findIndex((end) => end >= time);
    /** @param {number} steps */
    const along = (steps) => {
      const next = cursor === null ? time : (t[(here < 0 ? t.length : here) + steps] ?? time);
      this.#pointAt(Math.min(range.to, next));
    };
    /** @param {number} rows */
    const across = (rows) => {
      const from = this.#row ?? (rows > 0 ? -1 : 0);
      this.#row = (from + rows + lines.length) % lines.length;
      this.#pointAt(time);
    };
    /** @type {Record<string, (() => void) | false | undefined>} */
    const actions = {
      ArrowLeft: () => (event.shiftKey ? this.timeline.pan(-0.5) : along(-1)),
      ArrowRight: () => (event.shiftKey ? this.timeline.pan(0.5) : along(1)),
      ArrowUp: this.spec.shape === "heat" && (() => across(-1)),
      ArrowDown: this.spec.shape === "heat" && (() => across(1)),
      "+": () => this.timeline.zoomBy(0.5),
      "=": () => this.timeline.zoomBy(0.5),
      "-": () => this.timeline.zoomBy(2),
      0: () => this.timeline.zoomTo(null),
      Escape: () => this.timeline.setCursor(null),
    };
    actOnKey(event, actions);
  }

  /** @param {PointerEvent} event @returns {number} its place within the plot's area */
  #pixel(event) {
    const { x, w } = this.plot.area();
    return Math.min(x + w, Math.max(x, event.clientX - this.stage.getBoundingClientRect().left));
  }

  /** @param {number} pixel */
  #time(pixel) {
    const { x, w } = this.plot.area();
    const { from, to } = this.timeline.range;
    return from + ((pixel - x) / w) * (to - from);
  }

  /** @param {PointerEvent} event */
  #press(event) {
    if (event.button !== 0) return;
    this.#dragFrom = this.#pixel(event);
    this.stage.setPointerCapture(event.pointerId);
    this.#move(event);
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const pixel = this.#pixel(event);
    const down = (event.clientY - this.stage.getBoundingClientRect().top) / this.plot.area().h;
    this.#row = down >= 0 && down < 1 ? Math.floor(down * (this.#data?.lines.length ?? 0)) : null;
    this.#pointAt(this.#time(pixel));
    if (this.#dragFrom === null) return;
    this.selection.hidden = false;
    this.selection.style.left = `${Math.min(pixel, this.#dragFrom)}px`;
    this.selection.style.width = `${Math.abs(pixel - this.#dragFrom)}px`;
  }

  /** @param {PointerEvent} event */
  #release(event) {
    const ends = [this.#dragFrom ?? this.#pixel(event), this.#pixel(event)].sort((a, b) => a - b);
    this.#endDrag();
    if (ends[1] - ends[0] < SHORTEST_DRAG_PIXELS) return;
    this.timeline.zoomNear({ from: this.#time(ends[0]), to: this.#time(ends[1]) });
  }

  #endDrag() {
    this.#dragFrom = null;
    this.selection.hidden = true;
  }
}
