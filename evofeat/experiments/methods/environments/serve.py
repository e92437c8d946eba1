"""Answer calls to a script's functions, one JSON line each way. Runs in a peer's environment.

Usage: serve.py SCRIPT CPU_SECONDS. This folder's scripts must stay valid Python 3.7.
"""

import json
import os
import runpy
import signal
import sys
import traceback

if __name__ == "__main__":
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever the peer prints goes to the log, not into the replies
    try:
        functions = runpy.run_path(sys.argv[1])
    except ImportError:
        traceback.print_exc()
        sys.exit(3)
    signal.setitimer(signal.ITIMER_PROF, float(sys.argv[2]))  # counts CPU time; 0 is no limit
    for line in sys.stdin:
        name, arguments = json.loads(line)
        print(json.dumps(functions[name](**arguments)), file=replies, flush=True)
