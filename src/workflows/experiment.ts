// What to train and how: a preset, then the experiment file, then the flags, each overriding the one before.
import { existsSync, statSync } from "node:fs";
import { basename, dirname, extname, resolve } from "node:path";
import { z } from "zod";
import { Config } from "../config/config.js";
import type { EnvironmentSource } from "../core/environment.js";
import type { Reporter } from "../core/reporter.js";
import { algorithmNames, settingsSchemaOf } from "../learn/algorithms.js";
import type { AlgorithmInputs, AlgorithmName, AlgorithmSettings } from "../learn/algorithms.js";
import { presets } from "../learn/presets.js";
import type { Preset, PresetName } from "../learn/presets.js";
import { conflictIn, type LearnerSettings, type SacSettings } from "../learn/settings.js";
import { isAddress, type LocalCode } from "./environments.js";

/** All but the algorithms' own sections. */
export const settingsFields = {
  steps: z.int().min(0).default(100_000),
  seed: z
    .int()
    .min(0)
    .max(2 ** 32 - 1)
    .default(0),
  copies: z.int().min(1).max(4096).optional(),
  threads: z.int().min(1).max(256).optional(),
  preset: z.enum(Object.keys(presets) as PresetName[]).default("fast"),
  algorithm: z.enum(algorithmNames).default("sac"),
  evaluation: z
    .strictObject({ every: z.int().min(1).optional(), episodes: z.int().min(0).max(10_000).default(5) })
    .prefault({}),
  checkpointSeconds: z.number().min(0).default(60),
};
export const gymnasiumFields = {
  env: z.string().min(1),
  envOptions: z.record(z.string(), z.json()).default({}),
  actionRepeat: z.int().min(1).max(1000).optional(),
};

/** Validates an experiment whose environment is named by `fields`. Only the chosen algorithm may have a section. */
async function parseWith<Fields extends z.ZodRawShape>(config: Config, fields: Fields) {
  const algorithm = config.at("algorithm").parse(settingsFields.algorithm);
  const unused = algorithmNames.find((name) => name !== algorithm && config.at(name).value !== undefined);
  if (unused) throw config.at(unused).error(`the algorithm is ${algorithm}. To use these, add algorithm: ${unused}.`);
  const section: object = { [algorithm]: (await settingsSchemaOf(algorithm)).optional() };
  return config.parse(z.strictObject({ ...fields, ...settingsFields, ...section }));
}

type Written = z.output<z.ZodObject<typeof settingsFields>>;

/** An experiment file's content, for callers of the library. */
export type ExperimentInput = z.input<z.ZodObject<typeof settingsFields>> &
  AlgorithmInputs &
  (
    | { env: string; envOptions?: object; actionRepeat?: number }
    | { robot: string; task: string | object; randomize?: object }
  );

export type Settings = Written & AlgorithmSettings & { copies: number; evaluation: { every: number } };

export function learnerSettingsOf(settings: Settings): LearnerSettings {
  return settings[settings.algorithm]!;
}

/** A checkpoint's experiment. A setting that is newer than the checkpoint takes its default, which leaves it off. */
export async function withNewerSettings(stored: Experiment): Promise<Experiment> {
  const algorithm: AlgorithmName = settingsFields.algorithm.parse(stored.settings.algorithm);
  const own = (await settingsSchemaOf(algorithm)).parse(stored.settings[algorithm]);
  return { ...stored, settings: { ...stored.settings, algorithm, [algorithm]: own } };
}

/** Plain JSON, which a checkpoint stores whole. */
export interface Experiment {
  readonly name: string;
  readonly settings: Settings;
  /** The keys that named the environment. */
  readonly environment: object;
  readonly source: EnvironmentSource;
  readonly code: LocalCode;
}

/** The settings that the user did not write come from the preset. */
async function withPreset(
  written: Written,
  config: Config,
  isRobot: boolean,
  sacDefaults: object = {},
): Promise<Settings> {
  const { algorithm, steps, seed, threads, checkpointSeconds, evaluation } = written;
  const preset: Preset = presets[written.preset];
  const own = (await settingsSchemaOf(algorithm)).parse({
    ...(algorithm === "sac" && { ...preset.sac, ...(isRobot && preset.robotSac), ...sacDefaults }),
    ...(config.at(algorithm).value as object),
  });
  const conflict = algorithm === "sac" && conflictIn(own as SacSettings);
  if (conflict) throw config.at("sac", conflict.key).error(conflict.message);
  if (steps === 0 && !own.cloningUpdates) {
    throw config
      .at("steps")
      .error("0 would learn nothing. It is for behaviour cloning alone, with sac.cloningUpdates.");
  }
  const copies = written.copies ?? preset.copies;
  const every = evaluation.every ?? preset.evaluateEvery;
  return {
    preset: written.preset,
    steps,
    seed,
    copies,
    threads,
    algorithm,
    [algorithm]: own,
    evaluation: { ...evaluation, every },
    checkpointSeconds,
  };
}

/** Each step takes a real tick and has to be learned from within it, and exploration must not shake the robot. */
export const realTime = { steps: 10_000, sac: { updatesPerStep: 1, randomSteps: 500, noiseCorrelation: 0.8 } };

async function resolveServed(address: string, config: Config, fileStem: string | undefined): Promise<Experiment> {
  const { env, ...written } = await parseWith(config, { env: gymnasiumFields.env });
  const { describeServed } = await import("./serving/remote-environment.js");
  const { name, source, isRealTime } = await describeServed(address);
  if (isRealTime) {
    if (written.algorithm !== "sac") throw config.at("algorithm").error("a served robot is trained with sac.");
    if ((written.copies ??= 1) > 1) throw config.at("copies").error("a served robot is one copy.");
    if (config.at("evaluation", "episodes").value) {
      throw config
        .at("evaluation", "episodes")
        .error("a served robot is not evaluated while it trains. Use `reins eval`.");
    }
    written.evaluation.episodes = 0;
    if (config.at("steps").value === undefined) written.steps = realTime.steps;
  }
  const settings = await withPreset(written, config, source.kind === "robot", isRealTime ? realTime.sac : {});
  return { name: fileStem ?? name, settings, environment: { env }, source, code: { served: address } };
}

export function namesFile(text: string): boolean {
  return /\.(ya?ml|json)$/i.test(text) || (existsSync(text) && statSync(text).isFile());
}

/** `experiment` is a file's path, a Gymnasium id, or an object. Each override is `key.path=value`. */
export async function resolveExperiment(
  experiment: string | ExperimentInput,
  overrides: readonly string[],
  report?: Reporter,
): Promise<Experiment> {
  const file = typeof experiment === "string" && namesFile(experiment) ? experiment : undefined;
  const config = file
    ? Config.fromFile(file, { overrides })
    : Config.fromObject(typeof experiment === "string" ? { env: experiment } : experiment, "experiment", { overrides });
  const fileStem = file && basename(file, extname(file));

  const address = config.at("env").value;
  if (isAddress(address)) return resolveServed(address, config, fileStem);
  if (config.at("robot").value === undefined && config.at("task").value === undefined) {
    const { env, envOptions, actionRepeat, ...written } = await parseWith(config, gymnasiumFields);
    return {
      name: fileStem ?? env,
      settings: await withPreset(written, config, false),
      environment: { env, envOptions, actionRepeat },
      source: {
        kind: "gymnasium",
        id: env,
        options: envOptions,
        ...(actionRepeat && { actionRepeat }),
      } as EnvironmentSource,
      code: env.includes(":") ? { moduleFolder: resolve(dirname(file ?? "")) } : {},
    };
  }
  const { robotFields, resolveRobotSource } = await import("./robot-environment.js");
  const { robot, task, randomize, ...written } = await parseWith(config, robotFields);
  const { source, taskFile } = resolveRobotSource(config, report);
  return {
    name: fileStem ?? "robot",
    settings: await withPreset(written, config, true),
    environment: { robot, task, randomize },
    source,
    code: { taskFile },
  };
}
