import type { LoopStatus } from "../../../src/core/driver.js";

const levels = { armed: 0, disarmed: 1, stopped: 2 } as const;

function pairs(values: Record<string, number | string>): object[] {
  return Object.entries(values).map(([key, value]) => ({ key, value: String(value) }));
}

/** The `status` of a diagnostic_msgs/DiagnosticArray. */
export function diagnosticsOf(robot: string, { gate, fault, timing }: LoopStatus): object[] {
  const { ticks, missedDeadlines, latenessUs } = timing.summary();
  const isLate = missedDeadlines > ticks / 100;
  return [
    {
      level: levels[gate.status],
      name: "reins: gate",
      message: fault?.message ?? gate.status,
      hardware_id: robot,
      values: pairs({ state: gate.status }),
    },
    {
      level: Number(isLate),
      name: "reins: loop",
      message: isLate ? "over 1% of deadlines missed" : "on time",
      hardware_id: robot,
      values: pairs({
        ticks,
        missed_deadlines: missedDeadlines,
        lateness_p50_us: latenessUs.p50,
        lateness_p99_us: latenessUs.p99,
        lateness_max_us: latenessUs.max,
      }),
    },
  ];
}
