# Applies to every run, so it holds nothing that a cluster's profile would need to override.
keep-going: true
rerun-incomplete: true
# The default scheduler starts a solver at every step, which costs more than it saves here.
scheduler: greedy
# At each step, it reads the sizes of the inputs of all the jobs that it chooses among.
scheduler-subsample: 64
# Not `code`, which goes by the scripts' dates: each job's key has a hash of its code.
rerun-triggers: [mtime, params, input, software-env]
# A clone gives its jobs its own library through PYTHONPATH, which conda jobs would lose.
conda-not-block-search-path-envvars: true
