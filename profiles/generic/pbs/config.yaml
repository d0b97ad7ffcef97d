# PBS Professional and OpenPBS.
__use_yte__: true
__definitions__:
  - import shlex, sys
__variables__:
  helper: ?shlex.quote(sys.executable) + " -P -m hetskew.cluster"
  command: >-
    qsub -V -S /bin/sh -j oe -o logs/cluster/
    -l select=1:ncpus={threads}:mem={resources.mem_mb}mb
    -l walltime=$(( {resources.runtime} * 60 ))

cluster-generic-submit-cmd: ?f"{helper} submit pbs {command}"
cluster-generic-status-cmd: ?f"{helper} status pbs"
cluster-generic-cancel-cmd: qdel

# As in the generic profile.
executor: cluster-generic
max-status-checks-per-second: 2
# Schedulers name a job after its script, and refuse many characters that an individual's name may have.
jobname: hetskew.{jobid}.sh

jobs: 50        # in the queue at once
cores: 8        # the most that one job asks for
local-cores: 2  # for the cheapest steps, which run where hetskew was started
retries: 2      # each try asks for more memory and time
latency-wait: 60
