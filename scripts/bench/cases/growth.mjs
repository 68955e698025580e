// Each command and call as a whole process, on a usual input and on a far larger one. Neither its processor time, with
// the simulator's, nor its peak memory may grow faster than the job.
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../../../dist/src/core/package.js";
import {
  writeLogs,
  writeModel,
  writeNetwork,
  writePlainExperiment,
  writePlainRobot,
  writeSwings,
} from "../growth/inputs.mjs";
import { inScratchFolder } from "../harness.mjs";

const reins = (words) => [packagePath("dist/src/cli/main.js"), ...words.split(" ")];
const call = (name, size) => [packagePath("scripts/bench/growth/calls.mjs"), name, String(size)];
const quickly = "--out run --device cpu --threads 1 --set evaluation.episodes=0";

/** `prepare` writes the inputs for one size, and gives the jobs in their order. */
const groups = {
  joints: {
    sizes: [1, 50],
    label: (joints) => `${joints} joint${joints > 1 ? "s" : ""}`,
    prepare(joints) {
      writeModel(joints);
      writeSwings("recording", { joints, seconds: 10, stray: true });
      return {
        "`init`": reins("init model.xml"),
        "`train`, 640 steps": reins(`train experiment.yaml --steps 640 ${quickly}`),
        "`eval`": reins("eval run --episodes 2"),
        "`bundle`": reins("bundle run --robot robot.yaml"),
        "`startRun`, a minute": call("run", joints),
        "`gap`, with every joint astray": reins("gap recording --robot robot.yaml"),
      };
    },
  },
  steering: {
    sizes: [6, 60],
    label: (joints) => `${joints} joints`,
    prepare(joints) {
      writePlainRobot(joints);
      return {
        "`startTeleoperation`, 30 s": call("teleop", joints),
        "`startRecording`, 30 s": call("record", joints),
        "`calibrate`, 30 s": call("calibrate", joints),
      };
    },
  },
  network: {
    sizes: [0.25, 2.5],
    label: (millions) => `${millions} million weights`,
    prepare(millions) {
      writePlainRobot(6);
      writePlainExperiment({ type: "absolute" });
      writeNetwork(Math.round(Math.sqrt(millions * 1e6)));
      return {
        "`import`": reins("import network.onnx --env experiment.yaml"),
        "`service unit`": reins("service unit policy.onnx --robot robot.yaml"),
        "`startService` and a swap": call("service", millions),
      };
    },
  },
  identify: {
    sizes: [5, 10],
    label: (joints) => `${joints} joints`,
    prepare(joints) {
      writeModel(joints);
      writeSwings("recording", { joints, seconds: 5 });
      execFileSync(process.execPath, reins("init model.xml"), { stdio: "ignore" });
      return { "`identify`": reins("identify --recording recording --robot robot.yaml --out fit") };
    },
  },
  copies: {
    sizes: [1, 256],
    label: (copies) => (copies > 1 ? `${copies} copies` : "1 copy"),
    prepare(copies) {
      const reach = packagePath("configs/experiments/so101-reach.yaml");
      const flags = `--steps ${40 * copies} --set copies=${copies} --set sac.randomSteps=${40 * copies} ${quickly}`;
      return {
        "`train`, 40 steps each": [...reins(`train ${flags}`), reach],
        "`serve`, 100 steps each": call("serve", copies),
      };
    },
  },
  checkpoint: {
    sizes: [100_000, 1_000_000],
    label: (steps) => `${steps.toLocaleString("en-US")} steps`,
    prepare: (steps) => ({ "`train` at random and save": call("fill", steps), "`resume`": call("resume", steps) }),
  },
  recording: {
    sizes: [6, 60],
    label: (minutes) => `${minutes} minutes recorded`,
    prepare(minutes) {
      writePlainRobot(6);
      writePlainExperiment();
      return {
        "`RecordingWriter`": call("write", minutes),
        "`readRecording`": call("read", minutes),
        "`startReplay`": call("replay", minutes),
        "`export`": reins("export recording --out dataset"),
        "`import`": reins("import dataset --out imported"),
        "`train --demos`": reins(`train experiment.yaml --demos recording --steps 10 ${quickly}`),
        "`report`": reins("report recording"),
        "`gap`": reins("gap recording --robot robot.yaml"),
      };
    },
  },
  report: {
    sizes: [10, 100],
    label: (millions) => `three runs of ${millions} million steps`,
    prepare(millions) {
      writeLogs(millions * 1e6);
      return { "`report`": reins("report runs") };
    },
  },
};

const reportPeak = `data:text/javascript,import { isMainThread } from "node:worker_threads";
  if (isMainThread) process.on("exit", () => console.log(process.resourceUsage().maxRSS))`;

/** Only a shell's `times` also counts the processes that the job started. */
function costOf(args) {
  const command = ["-c", '"$@" && times', "sh", process.execPath, "--import", reportPeak, ...args];
  const output = execFileSync("sh", command, { encoding: "utf8", stdio: "pipe" });
  const [kibibytes, , times] = output.trim().split("\n").slice(-3);
  const [userMinutes, user, systemMinutes, system] = times.match(/[\d.]+/g).map(Number);
  return { s: 60 * (userMinutes + systemMinutes) + user + system, MiB: Number(kibibytes) / 1024 };
}

function rowsOf({ sizes, label, prepare }, folder) {
  const [small, large] = sizes.map((size) => {
    mkdirSync(join(folder, String(size)));
    process.chdir(join(folder, String(size)));
    return Object.entries(prepare(size)).map(([name, args]) => ({ name, ...costOf(args) }));
  });
  const rows = (unit) =>
    large.map((job, at) => ({
      name: `${unit === "s" ? "" : "Memory of "}${job.name}, ${label(sizes[1])}`,
      unit,
      ours: job[unit],
      peer: label(sizes[0]),
      theirs: small[at][unit],
      atMost: sizes[1] / sizes[0],
    }));
  const [hungriest] = rows("MiB").sort((a, b) => b.ours / b.theirs - a.ours / a.theirs);
  return [...rows("s"), hungriest];
}

function startRows() {
  const theirs = costOf(["-e", ""]).s;
  const starts = { "`reins --help`": reins("--help"), '`import "reins"`': [packagePath("dist/src/index.js")] };
  return Object.entries(starts).map(([name, args]) => ({
    name,
    unit: "s",
    ours: costOf(args).s,
    peer: "Node",
    theirs,
  }));
}

/** REINS_GROWTH may name some of the groups, with commas between. */
export default async function growth() {
  const home = process.cwd();
  const rows = startRows();
  for (const name of process.env.REINS_GROWTH?.split(",") ?? Object.keys(groups)) {
    await inScratchFolder((folder) => {
      try {
        rows.push(...rowsOf(groups[name], folder));
      } finally {
        process.chdir(home);
      }
    });
  }
  return rows;
}
