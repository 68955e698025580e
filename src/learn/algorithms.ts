import type { z } from "zod";
import type { MakeAgent } from "./agent.js";
import { type LearnerSettings, sacSettingsSchema } from "./settings.js";

/** Each exports `settingsSchema` and `agent`. They load on demand, since they bring TensorFlow.js with them. */
const modules = {
  sac: () => import("./sac.js"),
  td3: () => import("./td3.js"),
  dqn: () => import("./dqn.js"),
  ppo: () => import("./ppo.js"),
};

export type AlgorithmName = keyof typeof modules;
type SchemaOf<Name extends AlgorithmName> = Awaited<ReturnType<(typeof modules)[Name]>>["settingsSchema"];

/** An experiment holds an algorithm's settings under its name. */
export type AlgorithmInputs = { [Name in AlgorithmName]?: z.input<SchemaOf<Name>> };
export type AlgorithmSettings = { [Name in AlgorithmName]?: z.output<SchemaOf<Name>> };

export const algorithmNames = Object.keys(modules) as AlgorithmName[];

/** SAC's is at hand, so that the usual run starts its simulator while TensorFlow.js loads. */
export async function settingsSchemaOf(name: AlgorithmName): Promise<z.ZodType<LearnerSettings>> {
  return name === "sac" ? sacSettingsSchema : (await modules[name]()).settingsSchema;
}

export async function agentMaker(name: AlgorithmName): Promise<MakeAgent> {
  return (await modules[name]()).agent as MakeAgent;
}
