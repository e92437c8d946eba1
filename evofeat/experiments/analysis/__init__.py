"""From a table of runs to intervals, verdicts, and the tables and figures that studies share."""
