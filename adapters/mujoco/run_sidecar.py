"""Started by Reins. The code is in a package of its own, so that its names cannot hide the user's modules."""

from reins_sidecar.server import main

main()
