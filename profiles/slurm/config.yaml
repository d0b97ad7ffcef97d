# Slurm, through snakemake-executor-plugin-slurm.
__use_yte__: true
__definitions__:
  - import os

executor: slurm
# Where accounting is off, sacct fails and the plugin would wait for it for ever.
slurm-status-command: ?"squeue" if os.system("sacct >/dev/null 2>&1") else "sacct"
slurm-logdir: logs/cluster

jobs: 50        # in the queue at once
cores: 8        # the most that one job asks for
local-cores: 2  # for the cheapest steps, which run where hetskew was started
retries: 2      # each try asks for more memory and time
latency-wait: 60
