"""python run_blazediff.py BASELINE TARGET DIFF. Exits 10 on a difference."""

import sys

import blazediff

result = blazediff.compare(*sys.argv[1:], threshold=0.0, antialiasing=False)
sys.exit(0 if result.match_result else 10)
