# Grid Engine. mem_free is the whole job's: `submit` divides it
# among the slots where the site counts it by the slot.
__use_yte__: true
__definitions__:
  - import shlex, sys
__variables__:
  helper: ?shlex.quote(sys.executable) + " -P -m hetskew.cluster"
  command: >-
    qsub -terse -cwd -V -S /bin/sh -j y -o logs/cluster/ -pe smp {threads}
    -l mem_free={resources.mem_mb}M -l h_rt=$(( {resources.runtime} * 60 ))

cluster-generic-submit-cmd: ?f"{helper} submit sge {command}"
cluster-generic-status-cmd: ?f"{helper} status sge"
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
