// Starts the packed command. Compiling it takes much of a start, so V8's compiled code is kept for the next one.
const { readFileSync, renameSync, writeFileSync } = require("node:fs");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { Script } = require("node:vm");
const { crc32 } = require("node:zlib");

// No package manager has checked this for a bundle, and an older Node might fail only once the robot is moving.
if (parseInt(process.versions.node) < 26) {
  console.error(`Reins needs Node 26 or later, but ${process.execPath} is ${process.versions.node}.`);
  process.exit(1);
}

const filename = path.join(__dirname, "command.js");
const source = readFileSync(filename);
const command = /^[a-z]+$/.exec(process.argv[2] ?? "")?.[0] ?? "none";
const cacheFile = path.join(__dirname, `${command}-${process.version}-${process.arch}.cache`);

/** V8 would run code that is damaged, or that was compiled from another source of the same length. */
function checksum(compiled) {
  return Buffer.from(Uint32Array.of(crc32(compiled, crc32(source))).buffer);
}

function readCache() {
  try {
    const bytes = readFileSync(cacheFile);
    return checksum(bytes.subarray(4)).equals(bytes.subarray(0, 4)) ? bytes.subarray(4) : undefined;
  } catch {
    return undefined;
  }
}

function writeCache(exitStatus) {
  // Such a run may have ended before most of the code was compiled.
  if (exitStatus === 1 || exitStatus === 2 || process.argv.includes("--help")) return;
  try {
    const compiled = script.createCachedData();
    writeFileSync(`${cacheFile}.partial`, Buffer.concat([checksum(compiled), compiled]));
    renameSync(`${cacheFile}.partial`, cacheFile);
  } catch {
    // A bundle that cannot be written to only starts more slowly.
  }
}

const cachedData = readCache();
const script = new Script(source.toString("latin1"), { filename, cachedData });
if (!cachedData || script.cachedDataRejected) process.once("exit", writeCache);
void script.runInThisContext()(require, __dirname, pathToFileURL(filename).href, (url) => import(url));
