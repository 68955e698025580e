import sys

if sys.version_info < (3, 14):  # noqa: UP036 (--python can name any interpreter)
    sys.exit("Reins needs Python 3.14 or later, but " + sys.executable + " is " + sys.version.split()[0])
