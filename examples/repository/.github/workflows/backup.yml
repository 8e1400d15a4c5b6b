# It keeps two weeks of encrypted backups of each cluster. It needs no key that opens them.
name: Nightly backup
on:
  schedule:
    - cron: "23 3 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  backup:
    # The runner of the nightly check. BACKUP_DIR is a folder on it that outlasts a job.
    runs-on: self-hosted
    strategy:
      fail-fast: false
      matrix:
        cluster: [staging, production]
    env:
      CLUSTER: ${{ matrix.cluster }}
      BACKUP_DIR: ${{ vars.BACKUP_DIR }}
      SOPS_AGE_KEY: ${{ secrets.SOPS_AGE_KEY }}
    steps:
      - uses: actions/checkout@v5
      - run: rke2-install cluster backup -f "$CLUSTER/cluster.yaml" --output-dir "$BACKUP_DIR" --keep 14 --encrypt-to backup-keys.txt
