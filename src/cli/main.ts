#!/usr/bin/env node
import { CommanderError } from "commander";
import { ReinsError } from "../core/errors.js";
import { program } from "./program.js";

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  } else {
    console.error(error instanceof ReinsError ? `reins: ${error.message}` : error);
    process.exitCode = error instanceof ReinsError ? error.exitStatus : 1;
  }
}
