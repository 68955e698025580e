import type { Environment, Frame } from "../../src/core/environment.js";
import type { Physics, PhysicsModel } from "../../src/core/physics.js";
import type { Reporter } from "../../src/core/reporter.js";

export interface PythonOptions {
  /** The user's own interpreter. By default, a pinned virtual environment in the cache. */
  readonly python?: string | undefined;
  readonly report?: Reporter | undefined;
}
export interface GymnasiumSource {
  readonly kind: "gymnasium";
  /** A registered id, `module:Id-v0` or `module:EnvClass`. */
  readonly id: string;
  /** Keyword arguments for the environment. */
  readonly options: Readonly<Record<string, unknown>>;
}
export interface GymnasiumOptions extends PythonOptions {
  readonly copies: number;
  /** Searched for the user's module before the working folder, such as the experiment file's folder. */
  readonly moduleFolder?: string | undefined;
}
export interface ScreenOptions extends PythonOptions {
  readonly video?: string | undefined;
  readonly view?: boolean | undefined;
  readonly periodSeconds: number | null;
}
export interface Screen {
  show(frame: Frame): Promise<void>;
  close(): Promise<void>;
}
export declare function openGymnasium(source: GymnasiumSource, options: GymnasiumOptions): Promise<Environment>;
export declare function openPhysics(model: PhysicsModel, options: PythonOptions & { copies: number }): Promise<Physics>;
export declare function installBlas(options?: PythonOptions): Promise<string>;
export declare function openScreen(options: ScreenOptions): Promise<Screen>;
