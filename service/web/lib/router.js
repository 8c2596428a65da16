// All state is in the address, #/VIEW/ARGUMENT?QUERY, so links and the back button just work.
import { pathWithQuery, setToken } from "./api.js";
import { fill, h } from "./dom.js";
import { emptyState, errorState, tokenForm } from "./states.js";

/**
 * @typedef {object} Context
 * @property {HTMLElement} root to fill
 * @property {string} argument
 * @property {AbortSignal} signal ends when the user leaves the view
 * @property {(title: string) => void} setTitle
 * @property {() => void} reload builds the view again
 */
/**
 * A view may give a function, which is called now and whenever only the query changes.
 * @typedef {(context: Context) => Promise<(() => void) | void>} View
 */
/** @typedef {{name: string, section: string, view: View}} Route */

function address() {
  const [, path, search] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { path, search };
}

export function query() {
  return new URLSearchParams(address().search);
}

/**
 * @param {(string | number)[]} segments
 * @param {import("./api.js").Query} pairs
 */
export function link(segments, pairs = {}) {
  return `#/${pathWithQuery(segments, pairs)}`;
}

/**
 * A link with the present query, of which some is changed.
 * @param {string} base a link without one
 * @param {import("./api.js").Query} changes
 */
export function withQuery(base, changes) {
  const old = query();
  const kept = Object.fromEntries([...old.keys()].map((name) => [name, old.getAll(name)]));
  return base + pathWithQuery([], { ...kept, ...changes });
}

/**
 * Changes some of the query. replace leaves no step in the history, as suits typing.
 * @param {import("./api.js").Query} changes
 * @param {{replace?: boolean}} how
 */
export function setQuery(changes, { replace = false } = {}) {
  const hash = withQuery(`#/${address().path}`, changes);
  if (replace) location.replace(hash);
  else location.hash = hash;
}

/**
 * Text that changes when the value of one of these names in the address does.
 * @param {...string} names
 */
export function queryKey(...names) {
  return JSON.stringify(names.map((name) => query().getAll(name)));
}

/**
 * Lets a selection in the address outlast Back, and a visit to another page.
 * @param {...string} names
 * @returns {() => void} to call whenever the address changes, before the selection is read
 */
export function keepSelection(...names) {
  const key = `pmudb-selection ${address().path}`;
  let arriving = true;
  return () => {
    // Only an entry of the history that has been shown before has a state.
    const restores = history.state || (arriving && !names.some((name) => query().has(name)));
    const kept = restores ? JSON.parse(sessionStorage.getItem(key) ?? "{}") : {};
    history.replaceState({}, "", withQuery(`#/${address().path}`, kept));
    const now = names.map((name) => [name, query().getAll(name)]);
    sessionStorage.setItem(key, JSON.stringify(Object.fromEntries(now)));
    arriving = false;
  };
}

/** @type {View} */
async function missingView({ root }) {
  fill(root, emptyState("There is no such page.", h("a", { href: "#/" }, "Go to the start")));
}

/** Takes the token out of the link that `serve --control` prints, so that no shared address has it. */
function takeToken() {
  const token = /^#token=([!-~]+)$/.exec(location.hash)?.[1];
  if (!token) return;
  setToken(token, false);
  history.replaceState(null, "", link(["captures"]));
}

/** @param {string | undefined} section */
function markSection(section) {
  for (const item of document.querySelectorAll("header nav a")) {
    const current = item.getAttribute("href") === `#/${section}`;
    item.setAttribute("aria-current", current ? "page" : "false");
  }
}

/**
 * @param {HTMLElement} main
 * @param {Route[]} routes
 */
export function startRouter(main, routes) {
  /** @type {{path: string, leave: AbortController, update?: (() => void) | void} | undefined} */
  let shown;

  async function open() {
    takeToken();
    const { path } = address();
    const [name, argument = ""] = path.split("/");
    const route = routes.find((candidate) => candidate.name === name);
    const root = h("div", { "aria-busy": "true", "data-view": name });
    const leave = new AbortController();
    /** @param {string} title */
    const setTitle = (title) => {
      document.title = title ? `${title} · pmudb` : "pmudb";
    };

    fill(main, root);
    if (shown) main.focus({ preventScroll: true });
    if (shown?.path !== path) scrollTo(0, 0);
    shown?.leave.abort();
    shown = { path, leave };
    const page = shown;
    markSection(route?.section);
    setTitle("");
    try {
      const view = route?.view ?? missingView;
      const { signal } = leave;
      const context = { root, signal, setTitle, reload: open };
      page.update = await view({ ...context, argument: decodeURIComponent(argument) });
      if (!signal.aborted) page.update?.();
    } catch (error) {
      fill(root, errorState(error, open));
    }
    root.removeAttribute("aria-busy");
  }

  addEventListener("hashchange", () => {
    if (shown?.update && shown.path === address().path) shown.update();
    else open();
  });
  // However many requests were refused, the token is asked for once.
  addEventListener("unauthorized", () => {
    if (!shown || shown.leave.signal.aborted) return;
    shown.leave.abort();
    shown = { ...shown, update: undefined };
    fill(main, tokenForm(open));
  });
  open();
}
