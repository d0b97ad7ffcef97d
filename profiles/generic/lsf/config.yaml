# LSF.
__use_yte__: true
__definitions__:
  - import shlex, sys
__variables__:
  helper: ?shlex.quote(sys.executable) + " -P -m hetskew.cluster"
  command: >-
    bsub -o logs/cluster/%J.out -n {threads} -W {resources.runtime} -M {resources.mem_mb}MB
    -R 'span[hosts=1] rusage[mem={resources.mem_mb}MB]'

cluster-generic-submit-cmd: ?f"{helper} submit lsf {command}"
cluster-generic-status-cmd: ?f"{helper} status lsf"
cluster-generic-cancel-cmd: bkill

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
