"""Started by Reins. The code is in a package of its own, so that its names cannot hide the user's modules."""

import sys

if sys.version_info < (3, 10):  # noqa: UP036 (--python can name any interpreter)
    sys.exit("Reins needs Python 3.10 or later, but " + sys.executable + " is " + sys.version.split()[0])

from reins_sidecar.server import main

main()
