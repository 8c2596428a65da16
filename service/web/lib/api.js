// The public routes. Addresses are relative, so the dashboard works behind a proxy's prefix too.

/** @typedef {Record<string, string | number | string[] | null | undefined>} Query */

const TOKEN_KEY = "pmudb-token";
const SCOPE_KEY = "pmudb-token-guards";

export class ApiError extends Error {
  /**
   * @param {number} status 0 if there was no reply
   * @param {string} message
   * @param {string[]} near
   */
  constructor(status, message, near = []) {
    super(message);
    this.status = status;
    this.near = near;
  }
}

/**
 * @param {string} token kept until the tab closes
 * @param {boolean} guardsReading false for one that the service made, which guards control alone
 */
export function setToken(token, guardsReading) {
  sessionStorage.setItem(TOKEN_KEY, token);
  sessionStorage.setItem(SCOPE_KEY, guardsReading ? "all" : "control");
}

/**
 * Keeps a typed token if the service takes it, and gives whether it does.
 * @param {string} token
 */
export async function tryToken(token) {
  const url = apiUrl(["control"]);
  const [bare, shown] = await Promise.all([reach(url, {}, null), reach(url, {}, token)]);
  const guardsReading = bare.status === 401;
  const isRight = shown.ok && (guardsReading || (await shown.json()).authorized);
  if (isRight) setToken(token, guardsReading);
  return isRight;
}

export function readingNeedsToken() {
  return sessionStorage.getItem(SCOPE_KEY) === "all";
}

/**
 * Segments as a path with a query. An array repeats its name; an empty value is left out.
 * @param {(string | number)[]} segments
 * @param {Query} query
 */
export function pathWithQuery(segments, query) {
  const pairs = new URLSearchParams();
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values].flat()) {
      if (value != null && value !== "") pairs.append(name, String(value));
    }
  }
  const text = pairs.toString();
  return segments.map(encodeURIComponent).join("/") + (text && `?${text}`);
}

/**
 * @param {(string | number)[]} segments of the route, after /api/v1
 * @param {Query} query
 */
export function apiUrl(segments, query = {}) {
  return new URL(`api/v1/${pathWithQuery(segments, query)}`, document.baseURI).href;
}

/**
 * @param {string} url
 * @param {RequestInit} options
 * @param {string | null} token
 */
async function reach(url, options, token) {
  try {
    return await fetch(url, {
      ...options,
      headers: { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) },
    });
  } catch (error) {
    if (options.signal?.aborted) throw error;
    throw new ApiError(0, "The service does not answer. Is pmudb serve still running?");
  }
}

/**
 * A successful response, or an ApiError.
 * @param {string} url
 * @param {RequestInit} options
 */
export async function send(url, options = {}) {
  const response = await reach(url, options, sessionStorage.getItem(TOKEN_KEY));
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event("unauthorized"));
  const { error } = await response.json().catch(() => ({}));
  throw new ApiError(response.status, error?.message ?? response.statusText, error?.near);
}

/**
 * @param {string} url
 * @param {AbortSignal} signal
 * @returns {Promise<any>}
 */
export async function getUrl(url, signal) {
  return (await send(url, { signal })).json();
}

/**
 * @param {(string | number)[]} segments
 * @param {Query} query
 * @param {AbortSignal} signal
 */
export function get(segments, query, signal) {
  return getUrl(apiUrl(segments, query), signal);
}

/**
 * A request for control.
 * @param {"POST" | "DELETE"} method
 * @param {(string | number)[]} segments
 * @param {object} body
 */
export async function change(method, segments, body = {}) {
  const headers = { "Content-Type": "application/json" };
  return (await send(apiUrl(segments), { method, headers, body: JSON.stringify(body) })).json();
}

/**
 * Saves a reply as a file. Unlike a plain link it carries the token, and a failure can be shown.
 * @param {string} url
 * @param {string} filename
 * @param {RequestInit} options
 */
export async function download(url, filename, options = {}) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await send(url, options)).blob());
  link.download = filename;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

/**
 * Server-sent events, until the stream ends. EventSource cannot carry the token.
 * @param {string} url
 * @param {AbortSignal} signal
 * @param {(event: string, data: any) => void} receive
 */
export async function listen(url, signal, receive) {
  const body = /** @type {ReadableStream} */ ((await send(url, { signal })).body);
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const messages = (rest + piece.value).split("\n\n");
    rest = messages.pop() ?? "";
    for (const message of messages) {
      const event = /(?:^|\n)event: ?([^\n]*)/.exec(message);
      const data = /(?:^|\n)data: ?([^\n]*)/.exec(message);
      if (event && data) receive(event[1], JSON.parse(data[1]));
    }
  }
}

/**
 * For requests of which only the newest matters: each call cancels the signal of the one before.
 * @param {AbortSignal} parent
 * @returns {() => AbortSignal}
 */
export function newestOnly(parent) {
  let controller = new AbortController();
  parent.addEventListener("abort", () => controller.abort());
  return () => {
    controller.abort();
    controller = new AbortController();
    if (parent.aborted) controller.abort();
    return controller.signal;
  };
}

/** @param {number} ms */
export function pause(ms) {
  return new Promise((go) => setTimeout(go, ms));
}
