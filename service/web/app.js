// The dashboard's entry: which view belongs to which address.
import { find } from "./lib/dom.js";
import { startRouter } from "./lib/router.js";
import { startTheme } from "./lib/theme.js";
import { apiView } from "./views/api.js";
import { captureView } from "./views/capture.js";
import { capturesView, homeView } from "./views/captures.js";
import { catalogueView } from "./views/catalogue.js";
import { compareView } from "./views/compare.js";
import { coreView, pmuView } from "./views/core.js";
import { diffView } from "./views/diff.js";
import { historyView } from "./views/history.js";
import { sqlView } from "./views/sql.js";
import { timelineView } from "./views/timeline.js";

find("#skip").addEventListener("click", () => find("main").focus());
startTheme(find("#theme"));
startRouter(find("main"), [
  { name: "", section: "", view: homeView },
  { name: "catalogue", section: "catalogue", view: catalogueView },
  { name: "core", section: "catalogue", view: coreView },
  { name: "pmu", section: "catalogue", view: pmuView },
  { name: "diff", section: "catalogue", view: diffView },
  { name: "captures", section: "captures", view: capturesView },
  { name: "capture", section: "captures", view: captureView },
  { name: "compare", section: "captures", view: compareView },
  { name: "history", section: "captures", view: historyView },
  { name: "timeline", section: "captures", view: timelineView },
  { name: "sql", section: "sql", view: sqlView },
  { name: "api", section: "api", view: apiView },
]);
