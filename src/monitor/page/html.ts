import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Content } from "./content.js";

/** One document that needs no other file. Only its own script may run, and a report may reach no address. */
export function pageHtml(content: Content): string {
  // scripts/build-page.mjs makes it from the browser folder.
  const assets = readFileSync(new URL("./assets.json", import.meta.url), "utf8");
  const { script, style } = JSON.parse(assets) as { script: string; style: string };
  const policy = [
    "default-src 'none'",
    `script-src 'sha256-${createHash("sha256").update(script).digest("base64")}'`,
    "style-src 'unsafe-inline'",
    "img-src data:",
    ...(content.kind === "report" ? [] : ["connect-src 'self'"]),
  ];
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1, viewport-fit=cover">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<link rel="icon" href="data:,">
<title>Reins</title>
<style>${style}</style>
<body>
<script type="application/json" id="content">${JSON.stringify(content).replaceAll("<", "\\u003c")}</script>
<script>${script}</script>
`;
}
