import { Command } from "commander";
import { reinsVersion } from "../core/package.js";
import { addBundleCommand } from "./bundle.js";
import { addCalibrateCommand } from "./calibrate.js";
import { addDoctorCommand } from "./doctor.js";
import { addEvalCommand } from "./eval.js";
import { addExportCommand } from "./export.js";
import { addGapCommand } from "./gap.js";
import { addIdentifyCommand } from "./identify.js";
import { addImportCommand } from "./import.js";
import { addInitCommand } from "./init.js";
import { addSimCommand } from "./sim.js";
import { addRecordCommand } from "./record.js";
import { addReplayCommand } from "./replay.js";
import { addReleaseCommand } from "./release.js";
import { addReportCommand } from "./report.js";
import { addRunCommand } from "./run.js";
import { addTeleopCommand } from "./teleop.js";
import { addServiceCommand } from "./service.js";
import { addServeCommand } from "./serve.js";
import { addSetupCommand } from "./setup.js";
import { addSweepCommand } from "./sweep.js";
import { addTrainCommand } from "./train.js";

export const program = new Command("reins")
  .description("Train Soft Actor-Critic in simulation and run it on a robot, behind a safety gate.")
  .version(reinsVersion)
  .exitOverride();

addInitCommand(program);
addImportCommand(program);
addExportCommand(program);
addTrainCommand(program);
addEvalCommand(program);
addSweepCommand(program);
addReportCommand(program);
addSetupCommand(program);
addRunCommand(program);
addBundleCommand(program);
addServiceCommand(program);
addTeleopCommand(program);
addRecordCommand(program);
addReplayCommand(program);
addIdentifyCommand(program);
addGapCommand(program);
addReleaseCommand(program);
addServeCommand(program);
addSimCommand(program);
addCalibrateCommand(program);
addDoctorCommand(program);
