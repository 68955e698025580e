export { installBlas } from "./blas.js";
export { openGymnasium, type GymnasiumOptions, type GymnasiumSource } from "./gymnasium.js";
export { openPhysics } from "./physics.js";
export { openScreen, type Screen, type ScreenOptions } from "./screen.js";
export type { SidecarOptions } from "./pool.js";
export { Cluster, setUpRay } from "./ray.js";
export { type Dimension, Optimizer } from "./optuna.js";
export { makeVenv, type PythonOptions } from "./venv.js";
