# PBS Professional and OpenPBS, on top of the generic profile.
cluster-generic-submit-cmd: >-
  mkdir -p logs/cluster &&
  qsub -V -S /bin/sh -j oe -o logs/cluster/
  -l select=1:ncpus={threads}:mem={resources.mem_mb}mb
  -l walltime=$(( {resources.runtime} * 60 ))
cluster-generic-status-cmd: status.sh
cluster-generic-cancel-cmd: qdel
