import type { Command } from "commander";
import type { PageOptions } from "../monitor/page/pairing.js";

export interface PageFlags {
  readonly ui?: boolean;
  readonly listen?: string;
}

export function withPageFlags(command: Command): Command {
  return command
    .option("--ui", "serve a live web page on this machine")
    .option("--listen <address>", "serve it at PORT, HOST or HOST:PORT; 0.0.0.0 prints a link that pairs a phone");
}

export function pageOptions({ ui, listen }: PageFlags): PageOptions | undefined {
  return ui || listen !== undefined ? { listen, token: process.env.REINS_TOKEN || undefined } : undefined;
}
