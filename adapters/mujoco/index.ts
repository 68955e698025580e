export { installBlas } from "./blas.js";
export { openGymnasium, type GymnasiumOptions, type GymnasiumSource } from "./gymnasium.js";
export { openPhysics } from "./physics.js";
export { openScreen, type Screen, type ScreenOptions } from "./screen.js";
export type { SidecarOptions } from "./sidecar.js";
export { makeVenv, type PythonOptions } from "./venv.js";
