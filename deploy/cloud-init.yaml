#cloud-config
# A worker VM on Debian 12 or Ubuntu 24.04. It joins the crawls of a shared PostgreSQL database, takes its
# turn at training, and opens no port. Fill in the source and `db` below, switch on the sites that it
# is to crawl, then pass this file as user data.
#
# Whoever can read a VM's user data can read the password in it. To avoid that, leave the password out of
# `db`, and have your secret store write /var/lib/foodchi/.pgpass (owner foodchi, mode 600).

package_update: true
packages:
  - git
  - libgomp1
  - python3-venv

write_files:
  # The git URL of your copy of foodchi, between the quotes.
  - path: /etc/foodchi/source
    permissions: "0600"
    content: ""

  - path: /etc/foodchi/foodchi.toml
    permissions: "0600"
    content: |
      # db = "postgresql://foodchi:PASSWORD@db.internal/foodchi?sslmode=require"

      # [sites.xiachufang]
      # max_time = "4h"

      [schedule]
      # crawl = "0 1 * * *"
      train = "0 6 * * *"

runcmd:
  - set -e
  - git clone --depth 1 "$(cat /etc/foodchi/source)" /opt/foodchi-source
  - /opt/foodchi-source/deploy/install.sh
  - /usr/local/bin/foodchi schedule --check
  - systemctl enable --now foodchi-schedule
