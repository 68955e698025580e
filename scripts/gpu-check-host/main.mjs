// What the bundle of scripts/gpu-check does on its host. See docs/gpu.md.
import { parseArgs } from "node:util";
import { engineChecks } from "../../dist/test/support/engine-checks.js";
import { markdownTable } from "../bench/harness.mjs";
import { learnPendulum } from "./pendulum.mjs";
import { timeUpdates } from "./timing.mjs";

const usage =
  "Usage: run [conformance] [learning] [timing] [--engine webgpu|tensorflow] [--device gpu|auto] " +
  "[--size LAYERSxWIDTH/BATCH]... [--python PATH]";

function refuse(reason) {
  console.error(`${reason}\n${usage}`);
  process.exit(2);
}

function parseFlags() {
  const options = {
    engine: { type: "string", default: "webgpu" },
    device: { type: "string", default: "gpu" },
    size: { type: "string", multiple: true, default: ["2x256/256", "3x512/1024", "2x2048/8192"] },
    python: { type: "string", default: "python3" },
  };
  try {
    return parseArgs({ options, allowPositionals: true });
  } catch (error) {
    return refuse(error.message);
  }
}

function parseSize(text) {
  const [, layers, width, batch] = /^([1-9]\d*)x([1-9]\d*)\/([1-9]\d*)$/.exec(text) ?? refuse(`Bad size "${text}".`);
  return { hidden: Array(Number(layers)).fill(Number(width)), batch: Number(batch) };
}

/** Prints one line for a check, and counts it in the exit status. */
async function attempt(name, check) {
  try {
    console.log(`ok      ${[name, await check()].filter(Boolean).join(": ")}`);
  } catch (error) {
    console.log(`FAILED  ${name}: ${error.message}`);
    process.exitCode = 1;
  }
}

const engines = {
  webgpu: async () => (await import("../../dist/src/engines/webgpu/engine.js")).webGpuEngine,
  tensorflow: async () => (await import("../../dist/src/engines/tensorflow/engine.js")).tensorflowEngine,
};

const parts = {
  async conformance(engine) {
    for (const [name, check] of Object.entries(engineChecks)) await attempt(name, () => check(engine));
  },
  learning: (engine) => attempt("learns to swing a pendulum up", () => learnPendulum(engine)),
  async timing(engine) {
    const rows = [];
    for (const [index, size] of sizes.entries()) {
      await attempt(`times ${flags.size[index]}`, () => timeUpdates(engine, size, flags, (row) => rows.push(row)));
    }
    if (rows.length > 0) console.log(`\n${markdownTable(rows)}`);
  },
};

const { values: flags, positionals } = parseFlags();
const sizes = flags.size.map(parseSize);
const chosen = positionals.length > 0 ? positionals : Object.keys(parts);
if (!chosen.every((part) => Object.hasOwn(parts, part))) refuse(`Unknown part in "${chosen.join(" ")}".`);
if (!Object.hasOwn(engines, flags.engine)) refuse(`Unknown engine "${flags.engine}".`);
if (!["gpu", "auto"].includes(flags.device)) refuse(`Unknown device "${flags.device}".`);

const engine = (await engines[flags.engine]())({ device: flags.device });
await attempt(`opens ${flags.engine}`, async () => {
  const graphs = new Map([["nothing", new Map()]]);
  const session = await engine({ variables: new Map([["x", [1]]]), graphs }, 0);
  await session.close();
  return session.description.detail;
});
if (!process.exitCode) for (const part of chosen) await parts[part](engine);
