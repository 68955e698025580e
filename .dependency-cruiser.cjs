/** What each folder of src may import besides itself and core. `workflows` and `cli` may import all below them. */
const allowed = {
  core: [],
  config: [],
  safety: [],
  graph: [],
  monitor: [],
  store: [],
  engines: ["graph"],
  policy: ["config", "graph", "engines/cpu"],
  learn: ["graph", "policy", "engines/cpu"],
  robot: ["config", "safety"],
};

const layers = Object.entries(allowed).map(([folder, others]) => ({
  name: `${folder}-imports`,
  severity: "error",
  from: { path: `^src/${folder}/` },
  to: { path: "^(src|adapters)/", pathNot: `^src/(${[folder, "core", ...others].join("|")})/` },
}));

module.exports = {
  forbidden: [
    ...layers,
    {
      name: "adapter-imports",
      severity: "error",
      from: { path: "^adapters/([^/]+)/" },
      to: { path: "^(src|adapters)/", pathNot: "^(src/(core|config)|adapters/$1)/" },
    },
    { name: "cli-is-on-top", severity: "error", from: { pathNot: "^src/cli/" }, to: { path: "^src/cli/" } },
    {
      name: "only-workflows-pick-adapters",
      severity: "error",
      from: { path: "^src/cli/" },
      to: { path: "^adapters/" },
    },
    {
      name: "no-cycles",
      severity: "error",
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } },
    },
    {
      name: "a-policy-runs-without-heavy-dependencies",
      severity: "error",
      from: { path: "^src/(policy/load|robot/loop/.*)\\.ts$" },
      to: { path: "node_modules/(@tensorflow|koffi)/", reachable: true },
    },
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: "tsconfig.json" },
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
