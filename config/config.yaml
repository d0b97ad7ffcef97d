# The demo study, which runs when no other is given. The workflow simulates the files in demo/.
# For your own study, start from `hetskew init DIR`.
samples: config/samples.tsv
variants: demo/variants.vcf
regions: demo/peaks.bed
reference: demo/genome.fa
blacklist: demo/blacklist.bed
