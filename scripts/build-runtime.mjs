// Packs the compiled command and its dependencies into dist/runtime, which `reins bundle` copies to an edge box.
// Whatever the command can import goes in, so a new driver or command needs no change here.
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join, relative, resolve, sep } from "node:path";
import { build } from "esbuild";

const root = dirname(import.meta.dirname);
const [dist, out] = [join(root, "dist"), join(root, "dist", "runtime")];

/** Only training and virtual hardware need these. They are large, or built for one processor. */
const leftOut = /^(@tensorflow\/|koffi$)/;
/** Node has no release for these processors. */
const unusedBuilds = /prebuilds[\\/]\w+-(arm|ia32)$/;
/** How a module names a worker's module or a data file beside it. */
const neighbour = /new URL\("(\.[^"]+)", import\.meta\.url\)/g;

const workers = new Set();
const copies = new Map([[join(root, "scripts/runtime-loader.cjs"), "start.cjs"]]);
const inputs = [];

function flatName(path) {
  return relative(dist, path).replaceAll(sep, "-");
}

function packageFolder(path) {
  return /^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(path)?.[0];
}

function placeOf(path) {
  return `packages/${path.split(`node_modules${sep}`).at(-1).replaceAll(sep, "/")}`;
}

function relocateOwn(path, code) {
  const asScript = code.replace(/^#!.*/, "").replaceAll(/\bimport\((?!")/g, "__import(");
  // Only as a namespace does zod lose the parts that nothing uses, which are most of it.
  return asScript.replace('import { z } from "zod"', 'import * as z from "zod"').replaceAll(neighbour, (_, name) => {
    const target = resolve(dirname(path), name);
    if (target.endsWith(".js")) workers.add(target);
    else copies.set(target, flatName(target));
    return `new URL("./${flatName(target)}", import.meta.url)`;
  });
}

/** A package with a native addon finds its ready-made builds, one for each processor, from its own folder. */
function relocateForeign(path, code) {
  const prebuilds = join(packageFolder(path), "prebuilds");
  if (!existsSync(prebuilds)) return code;
  copies.set(prebuilds, placeOf(prebuilds));
  return code.replaceAll(/\b__dirname\b/g, `(__runtimeFolder + "/${placeOf(dirname(path))}")`);
}

const plugin = {
  name: "runtime",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: leftOut }, ({ path }) => ({ path, namespace: "left-out" }));
    onLoad({ filter: /./, namespace: "left-out" }, ({ path }) => ({
      contents: `const { ReinsError } = require("./src/core/errors.js");
        throw new ReinsError("This needs ${path}, which a bundle leaves out. Use a full install of Reins.");`,
      resolveDir: dist,
    }));
    // The command is run as a script, which has no `import`.
    onResolve({ filter: /^[^./]/ }, ({ path, kind }) =>
      kind !== "require-call" && isBuiltin(path) ? { path, namespace: "built-in" } : undefined,
    );
    onLoad({ filter: /./, namespace: "built-in" }, ({ path }) => ({
      contents: `module.exports = require("${path}");`,
    }));
    onLoad({ filter: /\.[cm]?js$/, namespace: "file" }, ({ path }) => ({
      contents: (packageFolder(path) ? relocateForeign : relocateOwn)(path, readFileSync(path, "utf8")),
    }));
  },
};

/** The text of an async function that runs the module. scripts/runtime-loader.cjs gives it these arguments. */
async function pack(path) {
  const { outputFiles, metafile } = await build({
    entryPoints: [path],
    absWorkingDir: root,
    bundle: true,
    format: "esm",
    platform: "node",
    target: "node26",
    define: { "import.meta.url": "__runtimeUrl" },
    minifyWhitespace: true,
    minifySyntax: true,
    // Node prints the whole line of an uncaught error.
    lineLimit: 200,
    legalComments: "none",
    plugins: [plugin],
    metafile: true,
    write: false,
    logLevel: "error",
  });
  inputs.push(...Object.keys(metafile.inputs));
  // A text that is all ASCII takes one byte a character in memory.
  const code = outputFiles[0].text.replaceAll(
    /[\x80-\uffff]/g,
    (it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return `(async function (require, __runtimeFolder, __runtimeUrl, __import) {"use strict";${code}\n})`;
}

function licences() {
  const folders = new Set(inputs.map((path) => packageFolder(resolve(root, path))).filter(Boolean));
  return [...folders].map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const texts = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    return [`${name} ${version} (${license})`, ...texts.map((file) => readFileSync(join(folder, file)))].join("\n\n");
  });
}

const files = new Map([["command.js", await pack(join(dist, "src/cli/main.js"))]]);
// This also reaches a worker that only another worker names.
for (const path of workers) {
  const args = "createRequire(import.meta.url), import.meta.dirname, import.meta.url, (url) => import(url)";
  files.set(flatName(path), `import { createRequire } from "node:module";\nawait ${await pack(path)}(${args});\n`);
}
files.set("THIRD-PARTY-LICENSES.txt", licences().join("\n\n----\n\n"));

rmSync(out, { recursive: true, force: true });
for (const [path, place] of copies)
  cpSync(path, join(out, place), { recursive: true, filter: (source) => !unusedBuilds.test(source) });
for (const [name, contents] of files) writeFileSync(join(out, name), contents);
