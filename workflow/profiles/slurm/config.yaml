# dcep sweep NAME ... --profile slurm, or snakemake --profile profiles/slurm. See dcep's docs/clusters.md.
executor: slurm
jobs: 50  # at once; the new runs are dealt out over this many batches, or a multiple
retries: 2  # a batch that ran out of time or memory goes on where it stopped
latency-wait: 60  # seconds for a job's files to show on a shared file system

default-resources:
  mem_mb: attempt * 2000
  runtime: attempt * 60  # minutes
  # slurm_account: my_account
  # slurm_partition: my_partition

slurm-pass-command-as-script: true  # keeps quotes in paths intact
slurm-init-seconds-before-status-checks: 10
# For a cluster without accounting:
# slurm-no-account: true
# slurm-status-command: squeue
