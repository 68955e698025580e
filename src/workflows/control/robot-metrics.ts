import { formatMetrics, type Metric } from "../../monitor/metrics.js";
import type { RobotDescription } from "../../robot/description/description.js";
import type { RobotSample } from "./messages.js";

const phases = ["disarmed", "moving", "running", "stopped"] as const;

const jointQuantities = [
  ["position", "position", "Measured position, in rad or m."],
  ["velocity", "velocity", "Measured velocity, in rad/s or m/s."],
  ["effort", "effort", "Measured effort, in N m or N."],
  ["load", "load_ratio", "Measured share of full effort."],
  ["temperature", "temperature_celsius", "Measured temperature."],
  ["requested", "requested", "What was asked for, in the joint's mode."],
  ["applied", "applied", "What the gate let through, in the joint's mode."],
] as const;

export function robotMetrics(robot: RobotDescription, sample: RobotSample, more: readonly Metric[]): string {
  const { phase, fault, timing, limitsEngaged } = sample;
  const metrics: Metric[] = [
    {
      name: "reins_phase",
      help: "1 for the phase that the robot is in.",
      values: phases.map((name) => [{ phase: name }, Number(name === phase)]),
    },
    {
      name: "reins_fault",
      help: "The stop that is latched, if one is.",
      values: fault ? [[{ rule: fault.rule, joint: fault.joint ?? "" }, 1]] : [],
    },
    { name: "reins_ticks_total", help: "Ticks with a policy or operator in charge.", values: timing.ticks },
    { name: "reins_missed_deadlines_total", help: "Such ticks that were dropped.", values: timing.missedDeadlines },
    {
      name: "reins_tick_lateness_seconds",
      help: "How long after their deadlines ticks began, since the start.",
      values: Object.entries(timing.latenessUs).map(([statistic, us]) => [{ statistic }, us / 1e6]),
    },
    {
      name: "reins_limit_engaged_total",
      help: "Ticks on which a limit changed a command.",
      values: Object.entries(limitsEngaged).map(([limit, count]) => [{ limit }, count]),
    },
    ...jointQuantities.map(([quantity, suffix, help]): Metric => ({
      name: `reins_joint_${suffix}`,
      help,
      values: robot.joints.map(({ name }, at) => [{ joint: name }, sample[quantity][at]]),
    })),
    { name: "process_resident_memory_bytes", help: "Resident memory.", values: process.memoryUsage.rss() },
  ];
  return formatMetrics([...metrics, ...more], { robot: robot.name });
}
