# WASP2's and iASeq's methods, exactly as published. Give it after your own config:
#   hetskew run --configfile config.yaml published.yaml
dispersion: single
null_fraction: 0.5
pseudocount: 1
joint_likelihood: published
