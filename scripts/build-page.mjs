// Packs the web page's script and style into one file, from which src/monitor/page/html.ts makes every page.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const path = (relative) => join(import.meta.dirname, "..", relative);

async function pack(name) {
  const entryPoints = [path(`src/monitor/page/browser/${name}`)];
  const { outputFiles } = await build({ entryPoints, bundle: true, minify: true, target: "safari15", write: false });
  return outputFiles[0].text;
}

const licence = `/* This page includes uPlot.\n\n${readFileSync(path("node_modules/uplot/LICENSE"), "utf8")}*/\n`;
// A browser hashes a script after it has made its line ends alike.
const assets = { script: licence.replaceAll("\r", "") + (await pack("main.ts")), style: await pack("style.css") };
mkdirSync(path("dist/src/monitor/page"), { recursive: true });
writeFileSync(path("dist/src/monitor/page/assets.json"), JSON.stringify(assets));
