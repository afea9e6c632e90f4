#!/bin/sh
# Runs the container's command as whoever owns the checkout, so that what it writes is theirs.
set -eu
owned=traffic_sign_classifier/configs.yml
if [ "$(id -u)" = 0 ]; then
  exec setpriv --reuid "$(stat -c %u $owned)" --regid "$(stat -c %g $owned)" --clear-groups "$@"
fi
exec "$@"
