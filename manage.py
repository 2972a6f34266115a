#!/usr/bin/env python
"""Django's command line, with the embedded PostgreSQL and Redis running when a command needs them."""

import sys

from powercontext.management.runner import run

if __name__ == "__main__":
    run(sys.argv)
