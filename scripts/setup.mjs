// Lets `npm start` and `npm test` work alone in a fresh clone: installs the dependencies if needed, then builds.
import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function npm(...args) {
  const { status } = spawnSync(process.execPath, [process.env.npm_execpath, ...args], { stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}

if (modified("node_modules/.package-lock.json") < modified("package-lock.json")) {
  npm("ci", "--include=dev", "--ignore-scripts");
}
npm("run", "--silent", "build");
