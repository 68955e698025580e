// Worker threads bypass the test runner's compiler, so they need their own way to load TypeScript.
import { isMainThread } from "node:worker_threads";

if (!isMainThread) (await import("tsx/esm/api")).register();
