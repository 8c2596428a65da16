// The time range, cursor and marks that a stack of panels shares. The range lives in the address.
import { query, setQuery } from "../lib/router.js";

/** @typedef {import("./plot.js").Range} Range */

/** Fires "range" when panels must fetch again, and "cursor" when that moves. */
export class Timeline extends EventTarget {
  /** @type {Range} */
  range = { from: 0, to: 1 };
  /** @type {number | null} */
  cursor = null;
  /** @type {import("./plot.js").Mark[]} */
  marks = [];
  /** Fetches under way. */
  pending = 0;

  /**
   * @param {Range} extent of the data
   * @param {number} interval between ticks
   */
  constructor(extent, interval) {
    super();
    this.extent = extent;
    this.interval = interval;
  }

  /** Whether the range runs to the end, and so moves with a live capture. */
  get follows() {
    return !query().has("to");
  }

  /** Takes the range from the address, where a negative `from` counts back from the end. */
  update() {
    const { extent, interval } = this;
    const asked = Number(query().get("from"));
    const to = Number(query().get("to")) || extent.to;
    const start = Math.max(extent.from, asked < 0 ? extent.to + asked : asked || 0);
    // On the ticks' own grid, or steps would hold more and fewer ticks by turns.
    const from = +(Math.floor(start / interval + 1e-6) * interval).toFixed(9);
    this.range = { from, to: to > from ? to : +(from + interval).toFixed(9) };
    this.dispatchEvent(new Event("range"));
  }

  /**
   * @template T
   * @param {Promise<T>} fetching
   */
  track(fetching) {
    this.pending++;
    return fetching.finally(() => this.pending--);
  }

  /** @param {number | null} time */
  setCursor(time) {
    this.cursor = time;
    this.dispatchEvent(new Event("cursor"));
  }

  /** @param {Range | null} range null for everything */
  zoomTo(range) {
    const { extent, interval } = this;
    const width = range ? Math.max(range.to - range.from, 4 * interval) : Infinity;
    if (!range || width >= extent.to - extent.from) {
      setQuery({ from: null, to: null });
      return;
    }
    const from = Math.max(extent.from, Math.min(range.from, extent.to - width));
    const decimals = Math.min(9, Math.max(0, 3 - Math.floor(Math.log10(width))));
    setQuery({ from: +from.toFixed(decimals), to: +(from + width).toFixed(decimals) });
  }

  /** @param {number} factor of the width, around the cursor */
  zoomBy(factor) {
    const { from, to } = this.range;
    const centre = this.cursor ?? (from + to) / 2;
    this.zoomTo({ from: centre - (centre - from) * factor, to: centre + (to - centre) * factor });
  }

  /** @param {number} share of the width */
  pan(share) {
    const { from, to } = this.range;
    this.zoomTo({ from: from + (to - from) * share, to: to + (to - from) * share });
  }

  /**
   * @param {KeyboardEvent} event
   * @param {number} step of the panel that has the focus
   */
  pressKey(event, step) {
    const { from, to } = this.range;
    /** @param {number} direction */
    const arrow = (direction) => {
      if (event.shiftKey) return this.pan(direction / 2);
      const next = this.cursor === null ? (from + to) / 2 : this.cursor + direction * step;
      return this.setCursor(Math.min(to, Math.max(from, next)));
    };
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      ArrowLeft: () => arrow(-1),
      ArrowRight: () => arrow(1),
      "+": () => this.zoomBy(0.5),
      "=": () => this.zoomBy(0.5),
      "-": () => this.zoomBy(2),
      0: () => this.zoomTo(null),
      Escape: () => this.setCursor(null),
    };
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}
