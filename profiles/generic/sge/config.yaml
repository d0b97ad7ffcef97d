# Grid Engine, on top of the generic profile. Memory is asked for by the slot.
cluster-generic-submit-cmd: >-
  mkdir -p logs/cluster &&
  qsub -terse -cwd -V -S /bin/sh -j y -o logs/cluster/ -pe smp {threads}
  -l mem_free=$(( ({resources.mem_mb} + {threads} - 1) / {threads} ))M
  -l h_rt=$(( {resources.runtime} * 60 ))
cluster-generic-status-cmd: status.sh
cluster-generic-cancel-cmd: qdel
