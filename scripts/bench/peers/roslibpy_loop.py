"""A hand-written control loop on roslibpy: match the newest state by name, limit a sine wave, publish it."""

import json
import math
import sys
import time

import roslibpy

settings = json.loads(sys.argv[1])
names, period = settings["joints"], 1 / settings["rate"]
position: dict[str, float] = {}

ros = roslibpy.Ros("127.0.0.1", settings["port"])
ros.run()
states = roslibpy.Topic(ros, "/joint_states", "sensor_msgs/JointState", queue_length=1)
states.subscribe(lambda message: position.update(zip(message["name"], message["position"], strict=True)))
commands = roslibpy.Topic(ros, settings["topic"], "std_msgs/Float64MultiArray", queue_size=1)
commands.advertise()
while len(position) < len(names):
    time.sleep(0.01)


def run(seconds: float) -> dict[str, float]:
    start, start_cpu, ticks = time.perf_counter(), time.process_time(), 0
    while (elapsed := time.perf_counter() - start) < seconds:
        wanted, step = 0.5 * math.sin(elapsed), 2 * period
        data = [min(max(wanted, position[name] - step), position[name] + step) for name in names]
        commands.publish(roslibpy.Message({"data": data}))
        ticks += 1
        time.sleep(period - (time.perf_counter() - start) % period)
    return {"ticks": ticks, "cpuSeconds": time.process_time() - start_cpu}


run(1)
print(json.dumps(run(settings["seconds"])))
ros.terminate()
