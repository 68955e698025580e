// A Stryker test runner for the gate's tests, which share no state. It calls them in this process, one by one,
// likeliest killer first. Starting Vitest afresh for each mutant takes some twenty times as long.
import { readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import * as matchers from "@vitest/expect";
import { buildSync } from "esbuild";

const FOLDER = "test/safety/";
/** An hour of ticks is too long to repeat for each mutant. */
const LEFT_OUT = "hobby-servos.test.ts";

function createExpect() {
  const { chai, JestExtend, JestChaiExpect, JestAsymmetricMatchers } = matchers;
  for (const plugin of [JestExtend, JestChaiExpect, JestAsymmetricMatchers]) chai.use(plugin);
  globalThis[matchers.GLOBAL_EXPECT] = chai.expect;
  return chai.expect;
}

/** The tests and the instrumented gate as a function, which loads them afresh and returns each test by name. */
function compile(code, expect) {
  // oxlint-disable-next-line no-implied-eval -- The code is this project's own tests.
  const load = new Function("require", code);
  const require = createRequire(import.meta.url);
  return () => {
    const tests = new Map();
    const withEach = (add) =>
      Object.assign(add, {
        each: (rows) => (name, body) =>
          rows.forEach((row) => add(name, () => (Array.isArray(row) ? body(...row) : body(row)))),
      });
    const test = withEach((name, body) => tests.set(`${tests.size} ${name}`, body));
    const vitest = { expect, test, describe: withEach((_, body) => body()) };
    load((name) => (name === "vitest" ? vitest : require(name)));
    return tests;
  };
}

class InProcessRunner {
  #stryker = (globalThis.__stryker__ ??= {});
  /** Lower ranks run first. */
  #ranks = new Map();
  #kills = 0;

  capabilities() {
    return { reloadEnvironment: true };
  }

  async init() {
    const files = readdirSync(FOLDER).filter((name) => name.endsWith(".test.ts") && name !== LEFT_OUT);
    const { text } = buildSync({
      stdin: { contents: files.map((name) => `import "./${name}";`).join(""), resolveDir: resolve(FOLDER) },
      define: { "import.meta.url": JSON.stringify(pathToFileURL(FOLDER)) },
      bundle: true,
      packages: "external",
      platform: "node",
      write: false,
    }).outputFiles[0];
    const expect = createExpect();
    this.loadCounting = compile(text, expect);
    // Counting coverage takes most of the time, and only the first run needs it.
    this.load = compile(text.replaceAll(/stryCov_\w+\("[^)]*\)/g, "0"), expect);
    this.tests = this.load();
  }

  async dryRun() {
    const tests = [];
    for (const [id, body] of this.loadCounting()) {
      const start = performance.now();
      this.#stryker.currentTestId = id;
      await body();
      tests.push({ id, name: id, status: 0, timeSpentMs: performance.now() - start });
    }
    this.#stryker.currentTestId = undefined;
    for (const { id, timeSpentMs } of tests) this.#ranks.set(id, timeSpentMs);
    return { status: "complete", tests, mutantCoverage: this.#stryker.mutantCoverage };
  }

  async mutantRun({ activeMutant, testFilter, hitLimit, mutantActivation }) {
    Object.assign(this.#stryker, { activeMutant: activeMutant.id, hitCount: 0, hitLimit });
    const ids = (testFilter ?? [...this.tests.keys()]).toSorted((a, b) => this.#rank(a) - this.#rank(b));
    let id = ids[0];
    try {
      const tests = mutantActivation === "static" ? this.load() : this.tests;
      for (id of ids) await tests.get(id)();
      return { status: "survived", nrOfTests: ids.length };
    } catch (error) {
      if (this.#stryker.hitCount > hitLimit) return { status: "timeout", reason: "an endless loop" };
      this.#ranks.set(id, -++this.#kills);
      return { status: "killed", killedBy: [id], failureMessage: String(error), nrOfTests: ids.indexOf(id) + 1 };
    }
  }

  #rank(id) {
    return this.#ranks.get(id) ?? 0;
  }
}

export const strykerPlugins = [{ kind: "TestRunner", name: "in-process", injectableClass: InProcessRunner }];
