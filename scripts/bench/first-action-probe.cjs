// Preloaded into a run of one tick. Prints when the policy last computed, in Unix ms, and the peak memory in MiB.
const { Instance } = WebAssembly;
let actedMs;

WebAssembly.Instance = function (module, imports) {
  const timed = Object.entries(new Instance(module, imports).exports).map(([name, run]) => [
    name,
    (key) => {
      run(key);
      actedMs = performance.timeOrigin + performance.now();
    },
  ]);
  return { exports: Object.fromEntries(timed) };
};

process.on("exit", () => console.log(JSON.stringify([actedMs, process.resourceUsage().maxRSS / 1024])));
