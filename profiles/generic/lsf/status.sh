#!/bin/sh
# Prints running, success or failed for an LSF job.
case $(bjobs -noheader -o stat "$1" 2>&1) in
    DONE*) echo success ;;
    EXIT* | *"is not found"*) echo failed ;;
    *) echo running ;;
esac
