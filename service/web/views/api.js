// The routes, from the service's own OpenAPI document.
import { apiUrl, get } from "../lib/api.js";
import { fill, groupBy, h } from "../lib/dom.js";
import { shellWord } from "../lib/format.js";
import { query, setQuery } from "../lib/router.js";
import {
  TOKEN_HEADER,
  badge,
  commandLine,
  curlLines,
  downloadButton,
  pageHeading,
  table,
  withCode,
} from "../lib/widgets.js";

/**
 * @typedef {object} Schema
 * @property {string} [$ref]
 * @property {string | string[]} [type]
 * @property {string[]} [enum]
 * @property {Schema} [items]
 * @property {Schema[]} [allOf]
 * @property {Schema[]} [oneOf]
 * @property {Record<string, Schema>} [properties]
 */
/** @typedef {{name: string, in: string, description: string, schema: Schema}} Parameter */

/**
 * A body's keys in one line: events[] {code, name}.
 * @param {Schema} schema
 * @param {Record<string, Schema>} named
 * @returns {string}
 */
function outline(schema, named) {
  if (schema.$ref) {
    // A tree's schema holds itself, so each is unfolded only once on the way down.
    const { [schema.$ref.split("/").at(-1) ?? ""]: target = {}, ...rest } = named;
    return outline(target, rest);
  }
  if (schema.oneOf) return outline(schema.oneOf[0], named);
  if (schema.items) return `[]${outline(schema.items, named)}`;
  const keys = [
    ...(schema.allOf ?? []).map((part) => outline(part, named).slice(2, -1)),
    ...Object.entries(schema.properties ?? {}).map(([key, part]) => key + outline(part, named)),
  ];
  return keys.length > 0 ? ` {${keys.join(", ")}}` : "";
}

/** @param {Parameter[]} parameters */
function parameterTable(parameters) {
  /** @param {Parameter} parameter */
  const values = ({ schema, in: place }) => {
    if (place === "body") return [schema.type].flat().join(" or ");
    const one = schema.items ?? schema;
    return (one.enum?.join(", ") ?? one.type) + (schema.items ? "; repeatable" : "");
  };
  return (
    parameters.length > 0 &&
    table(
      [
        {
          heading: "Parameter",
          cell: (p) => h("code", {}, p.in === "path" ? `{${p.name}}` : p.name),
        },
        { heading: "Values", cell: values },
        { heading: "Meaning", cell: (p) => withCode(p.description), class: "wide" },
      ],
      parameters,
      "blocks",
    )
  );
}

/**
 * A request for control. It has to be filled in, so that a stray paste removes nothing.
 * @param {string} path
 * @param {string} method
 * @param {{name: string}[]} fields of its body, of which the first is shown
 */
function controlLine(path, method, [first]) {
  const url = new URL(`.${path.replace("{capture}", "CAPTURE")}`, document.baseURI).href;
  const body = first
    ? `-H 'Content-Type: application/json' -d '{"${first.name}": "example"}' `
    : "";
  return [
    commandLine(`curl -X ${method} ${TOKEN_HEADER} ${body}${shellWord(url)}`),
    h(
      "p",
      { class: "muted hint" },
      withCode(
        "Set `TOKEN` in your shell first, to what follows `token=` in the link that the service printed, or to the text of its `--token-file`.",
      ),
    ),
  ];
}

/**
 * A GET has an example, and a route of control the fields of its body.
 * @param {string} path
 * @param {string} methods
 * @param {any} operation its entry in the document
 * @param {Record<string, Schema>} schemas
 */
function route(path, methods, operation, schemas) {
  const { operationId, summary, parameters, responses, "x-example": example } = operation;
  const { content } = responses[200] ?? responses[201];
  const keys = outline(content["application/json"]?.schema ?? {}, schemas).trim();
  const url = new URL(`.${example}`, document.baseURI).href;
  const fields = Object.entries(
    operation.requestBody?.content["application/json"]?.schema.properties ?? {},
  ).map(([name, schema]) => ({ name, in: "body", schema, description: schema.description }));
  /** @type {HTMLDetailsElement} */
  const details = h(
    "details",
    {
      class: "route",
      id: operationId,
      toggle: () => details.open && setQuery({ route: operationId }, { replace: true }),
    },
    h(
      "summary",
      {},
      badge(methods, example ? "good" : "warn"),
      " ",
      h("code", {}, path),
      " ",
      h("span", { class: "muted" }, summary),
    ),
    h(
      "div",
      { class: "stack" },
      example
        ? curlLines([url], ...(content["text/event-stream"] ? ["-N"] : []))
        : controlLine(path, methods, fields),
      parameterTable([...parameters, ...fields]),
      h("p", {}, h("b", {}, "Gives "), Object.keys(content).join(", ")),
      keys && h("p", {}, h("code", {}, keys)),
    ),
  );
  return details;
}

/** @type {import("../lib/router.js").View} */
export async function apiView({ root, signal, setTitle }) {
  const { info, paths, components } = await get(["openapi.json"], {}, signal);
  // A POST in the group of a GET, as /sql has, is the same route.
  const routes = Object.entries(paths).flatMap(([path, item]) =>
    [...groupBy(Object.keys(item), (method) => item[method].tags[0])].map(([group, methods]) => ({
      group,
      element: route(path, methods.join(", ").toUpperCase(), item[methods[0]], components.schemas),
    })),
  );

  setTitle("API");
  fill(
    root,
    pageHeading(
      "API",
      `pmudb ${info.version}. This dashboard uses nothing but these routes.`,
      downloadButton("openapi.json", apiUrl(["openapi.json"]), "openapi.json"),
    ),
    h(
      "p",
      {},
      "A failure has its HTTP status and the body ",
      h("code", {}, '{"error": {"status", "message"}}'),
      ". To call the routes from a page of " + "your own, start the service with ",
      h("code", {}, "--allow-origin"),
      ".",
    ),
    [...groupBy(routes, ({ group }) => group)].map(([name, members]) => [
      h("h2", {}, name),
      ...members.map(({ element }) => element),
    ]),
  );
  return () => {
    const wanted = document.getElementById(query().get("route") ?? "");
    if (!(wanted instanceof HTMLDetailsElement) || wanted.open) return;
    wanted.open = true;
    wanted.scrollIntoView({ block: "center" });
  };
}
