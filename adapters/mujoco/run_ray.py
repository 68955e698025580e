"""Started by Reins, to be its driver in a Ray cluster."""

import importlib.util
import os
import sys

from reins_sidecar.errors import EXIT_BAD_INPUT

os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
if not importlib.util.find_spec("ray"):
    print(
        f'{sys.executable} has no module "ray". Give --python the interpreter that runs the cluster.', file=sys.stderr
    )
    sys.exit(EXIT_BAD_INPUT)

from reins_sidecar import cluster
from reins_sidecar.helper import serve

serve(cluster.start_sidecar, cluster.stop_sidecar, cluster.run, first=cluster.join)
# Ray ends the actors and tasks of a driver that has gone, and calls that still wait on them would hold up a shutdown.
os._exit(0)
