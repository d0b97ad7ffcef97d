# LSF, on top of the generic profile. bsub answers with a sentence, whose first number is the job's.
cluster-generic-submit-cmd: >-
  mkdir -p logs/cluster &&
  bash -o pipefail -c 'bsub "$@" | grep -oE "[0-9]+"' bsub
  -o logs/cluster/%J.out -n {threads} -W {resources.runtime} -M {resources.mem_mb}MB
  -R 'span[hosts=1] rusage[mem={resources.mem_mb}MB]'
cluster-generic-status-cmd: status.sh
cluster-generic-cancel-cmd: bkill
