# Applies to every run, so it holds nothing that a cluster's profile would need to override.
keep-going: true
rerun-incomplete: true
