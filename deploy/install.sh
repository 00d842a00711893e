#!/bin/sh
# Installs or upgrades foodchi from this checkout, on a Linux machine with systemd. Run it as root.
# It needs python3 (3.11 to 3.13) with venv, and libgomp1. It starts nothing, and keeps an existing config.
#
#   deploy/install.sh [WHEEL]
#
# ROOT=/some/folder installs under that folder instead.
set -eu
umask 022

deploy=$(cd "$(dirname "$0")" && pwd)
root=${ROOT:-}

python3 -m venv "$root/opt/foodchi"
"$root/opt/foodchi/bin/pip" install --quiet --constraint "$deploy/constraints.txt" "${1:-$deploy/..}"
# pip would keep an installed wheel that has the same version number.
[ $# -eq 0 ] || "$root/opt/foodchi/bin/pip" install --quiet --no-deps --force-reinstall "$1"

mkdir -p "$root/etc/sysusers.d" "$root/etc/systemd/system" "$root/usr/local/bin"
echo 'u foodchi - foodchi /var/lib/foodchi' > "$root/etc/sysusers.d/foodchi.conf"
systemd-sysusers --root "${root:-/}" foodchi.conf
user=$(grep '^foodchi:' "$root/etc/passwd" | cut -d: -f3)
group=$(grep '^foodchi:' "$root/etc/group" | cut -d: -f3)

install -d -m 750 -o "$user" -g "$group" "$root/var/lib/foodchi" "$root/var/cache/foodchi"
install -d -m 750 -g "$group" "$root/etc/foodchi"
[ -e "$root/etc/foodchi/foodchi.toml" ] || cp "$deploy/config/foodchi.toml" "$root/etc/foodchi/"
chgrp -R "$group" "$root/etc/foodchi"
chmod -R u=rwX,g=rX,o= "$root/etc/foodchi"

cp -R "$deploy/systemd/." "$root/etc/systemd/system/"
[ -n "$root" ] || systemctl daemon-reload

cat > "$root/usr/local/bin/foodchi" <<END
#!/bin/sh
# After \`sudo -u foodchi\` the working folder may be one that foodchi's worker processes cannot enter.
cd "\$PWD" 2>/dev/null || cd "$root/var/lib/foodchi"
export FOODCHI_CONFIG="\${FOODCHI_CONFIG:-$root/etc/foodchi/foodchi.toml}"
export NUMBA_CACHE_DIR="\${NUMBA_CACHE_DIR:-$root/var/cache/foodchi}"
exec "$root/opt/foodchi/bin/foodchi" "\$@"
END
chmod 755 "$root/usr/local/bin/foodchi"

echo "Installed. Edit /etc/foodchi/foodchi.toml, then run: systemctl enable --now foodchi-schedule"
