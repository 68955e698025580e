# Each mutant of the gate that no test kills, as its file and its mutated line, under the reason why.
# `npm run test:mutation` fails on any other survivor, and on any entry here that no longer survives.

- why: The first value is never read. Arming, or the first tick, overwrites it.
  mutants:
    - "effort-joint.ts | relaxed = true;"
    - "freshness.ts | stampSeconds = +Infinity;"
    - "freshness.ts | fresh = true;"
    - "position-joint.ts | relaxDue = true;"
    - "position-joint.ts | relaxed = true;"
    - "tick.ts | stalled = true;"
    - "watch.ts | warned = true;"

- why: No valid stamp equals either infinity, and a stamp of NaN is no reading whatever comes with it.
  mutants:
    - "fence.ts | if (signal === undefined) return this.freshness.update(NaN, true);"
    - "freshness.ts | this.stampSeconds = +Infinity;"
    - "signal-watch.ts | if (signal === undefined) return this.freshness.update(NaN, true);"

- why: A sum is finite only if each term is, whatever their signs.
  mutants:
    - "fence.ts | this.freshness.update(signal.stampSeconds, Number.isFinite(values[0] + values[1] - values[2]));"
    - "fence.ts | this.freshness.update(signal.stampSeconds, Number.isFinite(values[0] - values[1] + values[2]));"

- why: The extra turn reads past the end of a typed array, and what it writes there is dropped.
  mutants:
    - "collision-guard.ts | for (let pair = 0; pair <= this.#gaps.length; pair++) {"
    - "tally.ts | for (let limit = 0; limit <= BITS.length; limit++) if (any & BITS[limit]) this.#counts[limit]++;"

- why: The extra key is optional, and no limits have it.
  mutants:
    - 'check-limits.ts | function requirePositive(owner: string, values: object, required: string[], optional: string[] = ["Stryker was here"]): void {'

- why: A flag that is restored as 0 or 1 is only ever tested for truth.
  mutants:
    - "memory.ts | part[key] = false ? values[cell] === 1 : values[cell];"
    - 'memory.ts | part[key] = typeof part[key] === "" ? values[cell] === 1 : values[cell];'

- why: The condition only saves time. The general path gives the same result, to within rounding.
  mutants:
    - "gate.ts | if (true) this.#latch(this.#machine.fault(state, this.#verdict === this.#send));"
    - "gate.ts | if (true) {"
    - "motion.ts | if (true) return this.#stopAfter(0, 0);"
    - "motion.ts | if (this.#maxJerk <= Infinity) return this.#stopAfter(0, 0);"
    - "motion.ts | true"
    - "motion.ts | this.#maxJerk <= Infinity"
    - "tick.ts | if (true) this.#catchUp(paced);"
    - "tick.ts | if (this.pace <= 1) this.#catchUp(paced);"

- why: The margins that parking then allows are unused while disarmed, and arming resets them.
  mutants:
    - "gate.ts | return true;"

- why: One more halving moves the result by less than rounding, and a quotient has its product's sign.
  mutants:
    - "motion.ts | for (let halving = 0; halving <= HALVINGS && short < seconds; halving++, step /= 2) {"
    - "motion.ts | if ((target - this.#stopAfter(velocity, short + step)) / velocity >= 0) short += step;"

- why: Where the two sides are equal, both branches give the same command.
  mutants:
    - "base.ts | const shareLeft = needed >= seconds ? 1 - seconds / needed : 0;"
    - "effort-joint.ts | this.bearing <= 0 ? Math.min(Math.max(effort, floor), ceiling) : Math.max(Math.min(effort, ceiling), floor);"
    - "effort-joint.ts | const nearBound = Math.abs(allowed <= effort ? fastest : slowest) < speed;"
    - "gripper-joint.ts | if (heldBack >= 0) this.watch.followingError = 0;"
    - "motion.ts | if (secondsLeft <= 0) return;"
    - "motion.ts | const direction = velocity <= this.#easedVelocity ? -1 : 1;"
    - "motion.ts | if ((target - this.#stopAfter(velocity, short + step)) * velocity > 0) short += step;"
    - "velocity-joint.ts | const heldBack = this.#drive(velocity, velocity >= 0 ? this.range.high : this.range.low);"
    - "velocity-joint.ts | motion.position = motion.velocity >= 0 ? this.highest + heldDistance : this.lowest - heldDistance;"
    - "velocity-joint.ts | const room = direction >= 0 ? wall - this.highest : this.lowest - wall;"
    - "velocity-joint.ts | if (speed <= 0 || usable < direction * (motion.stopPosition - motion.position)) {"

- why: It differs only where a time or a measurement equals its threshold to the last bit, and either outcome is safe there.
  mutants:
    - "collision-guard.ts | const endsClear = this.#spareMetres() > 0;"
    - "effort-joint.ts | return Math.abs(this.reading.velocity) <= this.thresholds.stillSpeed;"
    - "effort-joint.ts | if (tick.stalled && tick.elapsedSeconds >= tick.timing.commandTimeoutSeconds) this.value = 0;"
    - "freshness.ts | return this.ageSeconds - this.stalledSeconds >= this.#limitSeconds;"
    - "gripper-joint.ts | if (holding && past >= 0 && past <= this.#squeeze + this.thresholds.followingError) return this.value;"
    - "gripper-joint.ts | if (holding && past > 0 && past < this.#squeeze + this.thresholds.followingError) return this.value;"
    - "gripper-joint.ts | if (heldBack >= followingError) this.contact = position;"
    - "gripper-joint.ts | else if (this.#closing * (position - this.contact) >= Math.min(this.#squeeze, followingError) / 2)"
    - "gripper-joint.ts | if (past <= 0) this.contact = NaN;"
    - "gripper-joint.ts | if (past >= this.#squeeze) {"
    - "joint.ts | return !(Math.abs(this.goal - this.reading.position) >= this.thresholds.nearDistance);"
    - "motion.ts | return this.#maxJerk < Infinity && Math.abs(this.acceleration) <= this.#maxAcceleration - ROUNDING;"
    - "motion.ts | if (Math.abs(shortfall) >= ROUNDING) {"
    - "reading.ts | if (this.baselineSeconds <= BASELINE_SECONDS) return;"
    - "tick.ts | this.elapsedSeconds = Math.abs(gap - periodSeconds) <= ROUNDING_SECONDS ? periodSeconds : Math.max(0, gap);"
    - "tick.ts | this.stalled = this.elapsedSeconds >= stallSeconds;"
    - "watch.ts | return Math.abs(excess(this.#reading.position, this.#low, this.#high)) >= this.#thresholds.rangeMargin;"
