# One machine: jobs run side by side only while their requests fit in its cores and memory.
# Snakemake cuts a larger request down to the whole machine, so that job runs alone.
__use_yte__: true
__definitions__:
  - from hetskew.machine import memory_mb

cores: all
resources:
  mem_mb: ?memory_mb()
