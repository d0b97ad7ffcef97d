#!/bin/sh
# Prints running, success or failed for a Grid Engine job.
if qstat -j "$1" >/dev/null 2>&1; then
    echo running
    exit
fi
# The record comes a little after the job has left the queue. Numbers are reused: the last counts.
qacct -j "$1" 2>/dev/null | awk '
    $1 == "failed" { failed = $2 }
    $1 == "exit_status" { code = $2 }
    END { print (code == "" ? "running" : failed == 0 && code == 0 ? "success" : "failed") }'
