// All state is in the address, #/VIEW/ARGUMENT?QUERY, so links and the back button just work.
import { pathWithQuery } from "./api.js";
import { fill, h } from "./dom.js";
import { emptyState, errorState } from "./states.js";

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
 * Changes some of the query. replace leaves no step in the history, as suits typing.
 * @param {import("./api.js").Query} changes
 * @param {{replace?: boolean}} how
 */
export function setQuery(changes, { replace = false } = {}) {
  const old = query();
  const kept = Object.fromEntries([...old.keys()].map((name) => [name, old.getAll(name)]));
  const hash = `#/${address().path}${pathWithQuery([], { ...kept, ...changes })}`;
  if (replace) location.replace(hash);
  else location.hash = hash;
}

/** @type {View} */
async function missingView({ root }) {
  fill(root, emptyState("There is no such page.", h("a", { href: "#/" }, "Go to the start")));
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
  open();
}
