// Where the calls of a tree lie in a flame graph.

/** @typedef {import("../lib/types.js").Call} Call */
/** @typedef {{call: Call, parent: Frame | null, depth: number, x: number, width: number}} Frame x and width are shares */

/** A frame narrower than this share of the graph could not be seen. */
const LEAST_WIDTH = 1 / 4000;

/** @param {import("../lib/types.js").Place} place */
export function placeName(place) {
  return place.function ?? place.module ?? "(unknown)";
}

/** @param {Call} call @returns {string} what tells it from its siblings, in the address */
function callKey(call) {
  return [call.function, call.module].filter(Boolean).join(" in ") || placeName(call);
}

/** @param {Frame} frame @returns {string[]} the keys of the calls that lead to it */
export function pathOf({ call, parent }) {
  return parent ? [...pathOf(parent), callKey(call)] : [];
}

/**
 * @param {import("../lib/types.js").Place} place
 * @param {string} text in lower case
 */
export function matches(place, text) {
  return [place.function, place.module].some((name) => name?.toLowerCase().includes(text));
}

/**
 * The weight in and under the listed calls that match.
 * @param {Call} call
 * @param {string} text in lower case
 * @returns {number}
 */
export function matchedWeight(call, text) {
  if (matches(call, text)) return call.total;
  return call.children.reduce((sum, child) => sum + matchedWeight(child, text), 0);
}

/**
 * Frames from left to right, with as much of the path as the tree has at the full width.
 * @param {Call} root
 * @param {string[]} path
 * @param {(call: Call) => number} weight
 */
export function layOut(root, path, weight) {
  /** @type {Frame[]} */
  const frames = [];
  /** @type {(frame: Frame, onPath: boolean) => void} */
  const add = (frame, onPath) => {
    const { call, depth } = frame;
    const next = onPath && call.children.find((c) => callKey(c) === path[depth] && weight(c) > 0);
    let { x } = frame;
    frames.push(frame);
    for (const child of next ? [next] : call.children) {
      const width = next ? 1 : (frame.width * weight(child)) / weight(call);
      if (width >= LEAST_WIDTH)
        add({ call: child, parent: frame, depth: depth + 1, x, width }, !!next);
      x += width;
    }
  };
  add({ call: root, parent: null, depth: 0, x: 0, width: 1 }, true);
  return frames;
}
