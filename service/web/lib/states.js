// What shows in place of data: nothing yet, a failure, or a request for the token.
import { ApiError, tryToken } from "./api.js";
import { fill, h } from "./dom.js";

/**
 * @param {string} heading
 * @param {...import("./dom.js").Child} advice
 */
export function emptyState(heading, ...advice) {
  return h(
    "div",
    { class: "state" },
    h("h2", {}, heading),
    advice.map((a) => h("div", {}, a)),
  );
}

/** @param {() => void} done shows the page again */
export function tokenForm(done) {
  const problem = h("div");
  const input = h("input", {
    type: "password",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
    autocomplete: "off",
    "aria-label": "Token",
  });
  /** @param {Event} event */
  const submit = async (event) => {
    event.preventDefault();
    try {
      if (await tryToken(input.value.trim().replace(/^http.*#token=/, ""))) return done();
      fill(problem, errorState("That token is wrong."));
    } catch (error) {
      fill(problem, errorState(error));
    }
    return input.select();
  };
  queueMicrotask(() => input.focus());
  return emptyState(
    "This needs a token.",
    "It is in the file given to pmudb serve --token-file. Or paste the link that pmudb serve --control printed, which is new at each start.",
    h(
      "form",
      { class: "row", submit },
      input,
      h("button", { class: "primary" }, "Continue"),
      h("button", { type: "button", click: done }, "Cancel"),
    ),
    problem,
  );
}

/**
 * @param {unknown} error
 * @param {() => unknown} [retry]
 */
export function errorState(error, retry) {
  const known = error instanceof ApiError ? error : undefined;
  const passing = !known || known.status === 0 || known.status >= 500;
  return h(
    "div",
    { class: "error", role: "alert" },
    h("p", {}, error instanceof Error ? error.message : String(error)),
    known && known.near.length > 0 && h("p", {}, `Did you mean ${known.near.join(", ")}?`),
    retry && passing && h("button", { type: "button", click: retry }, "Try again"),
  );
}

/**
 * Replaces a part's content, but keeps the focus, by its data-key, and where its tables are scrolled.
 * @param {HTMLElement} part
 * @param {import("./dom.js").Child} content
 */
export function keepingPlace(part, content) {
  const focus = part.querySelector(":focus")?.getAttribute("data-key");
  const scrolled = [...part.querySelectorAll(".table")].map((table) => table.scrollLeft);
  fill(part, content);
  part.querySelectorAll(".table").forEach((table, i) => table.scrollTo(scrolled[i] ?? 0, 0));
  const again = focus && part.querySelector(`[data-key="${CSS.escape(focus)}"]`);
  if (again instanceof HTMLElement) again.focus({ preventScroll: true });
}

/**
 * Fills a part of a view with what build gives, or with its failure, unless signal ended first.
 * @param {HTMLElement} part
 * @param {AbortSignal} signal
 * @param {() => Promise<import("./dom.js").Child>} build
 */
export async function load(part, signal, build) {
  part.setAttribute("aria-busy", "true");
  const content = await build().catch((e) => errorState(e, () => load(part, signal, build)));
  if (signal.aborted) return;
  keepingPlace(part, content);
  part.removeAttribute("aria-busy");
}
