// The time range, cursor and marks that a stack of panels shares. The range lives in the address.
import { timeText } from "../lib/format.js";
import { query, setQuery } from "../lib/router.js";

/** @typedef {import("./plot.js").Range} Range */

const LEAST_TICKS = 4;

/** Fires "range" when panels must fetch again, and "cursor" when that moves. */
export class Timeline extends EventTarget {
  /** @type {Range} */
  range = { from: 0, to: 0 };
  /** @type {number | null} */
  cursor = null;
  /** @type {number | null} the end of the step under the cursor, as a query gives it */
  pointed = null;
  /** @type {import("./plot.js").Mark[]} */
  marks = [];
  /** @type {number[]} the times at which the data goes on after a gap */
  resumptions = [];
  /** Fetches under way. */
  pending = 0;

  /**
   * @param {Range} extent of the data
   * @param {number} interval between ticks
   * @param {boolean} wall whether times are Unix time
   */
  constructor(extent, interval, wall = false) {
    super();
    this.wall = wall;
    this.extent = extent;
    this.interval = interval;
  }

  /** Whether the range runs to the end, and so moves with a live capture. */
  get follows() {
    return !query().has("to");
  }

  /** What selects the range in a route; null where that is the data's own end. */
  get bounds() {
    const { from, to } = this.range;
    return {
      from: from > this.extent.from ? timeText(from) : null,
      to: this.follows ? null : timeText(to),
    };
  }

  /** Takes the range from the address, where a negative `from` counts back from the end. */
  update() {
    const { extent, interval, range } = this;
    const asked = Number(query().get("from")) || 0;
    // A range that moves does so by whole ticks, or its steps would shimmer.
    const start = asked < 0 ? Math.floor((extent.to + asked) / interval) * interval : asked;
    const from = Math.max(extent.from, +start.toFixed(9));
    const to = Number(query().get("to")) || extent.to;
    this.range = { from, to: to > from ? to : from + interval, wall: this.wall };
    if (this.range.from !== range.from || this.range.to !== range.to) this.refresh();
  }

  refresh() {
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

  /**
   * @param {number | null} time
   * @param {number | null} pointed
   */
  setCursor(time, pointed = time) {
    this.cursor = time;
    this.pointed = pointed;
    this.dispatchEvent(new Event("cursor"));
  }

  /** @param {Range | null} range null for everything */
  zoomTo(range) {
    setQuery({ from: range?.from, to: range?.to });
  }

  /** @param {Range} range of a gesture, which is fitted to the data and rounded */
  zoomNear(range) {
    const { extent, interval } = this;
    const width = Math.max(range.to - range.from, LEAST_TICKS * interval);
    const centred = (range.from + range.to - width) / 2;
    const from = Math.max(extent.from, Math.min(centred, extent.to - width));
    const decimals = Math.min(9, Math.max(0, 3 - Math.floor(Math.log10(width))));
    const fitted = { from: +from.toFixed(decimals), to: +(from + width).toFixed(decimals) };
    this.zoomTo(width < extent.to - extent.from ? fitted : null);
  }

  /** @param {number} wanted factor of the width, around the cursor */
  zoomBy(wanted) {
    const { from, to } = this.range;
    const factor = Math.max(wanted, (LEAST_TICKS * this.interval) / (to - from));
    if (wanted < 1 && factor > 0.99) return;
    const centre = Math.min(to, Math.max(from, this.cursor ?? (from + to) / 2));
    this.zoomNear({ from: centre - (centre - from) * factor, to: centre + (to - centre) * factor });
  }

  /** @param {number} share of the width */
  pan(share) {
    const { from, to } = this.range;
    this.zoomNear({ from: from + (to - from) * share, to: to + (to - from) * share });
  }
}
