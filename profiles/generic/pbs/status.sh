#!/bin/sh
# Prints running, success or failed for a PBS job. The server must keep job history.
qstat -f -x "$1" 2>/dev/null | awk '
    $1 == "job_state" { state = $3 }
    $1 == "Exit_status" { code = $3 }
    END { print (state != "F" ? "running" : code == "0" ? "success" : "failed") }'
