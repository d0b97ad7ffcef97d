# Any scheduler, through snakemake-executor-plugin-cluster-generic.
# The folders beside this file are this with the commands for SGE, LSF and PBS.
executor: cluster-generic
max-status-checks-per-second: 2
# Schedulers name a job after its script, and refuse many characters that an individual's name may have.
jobname: hetskew.{jobid}.sh

jobs: 50        # in the queue at once
cores: 8        # the most that one job asks for
local-cores: 2  # for the cheapest steps, which run where hetskew was started
retries: 2      # each try asks for more memory and time
latency-wait: 60
