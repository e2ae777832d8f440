#!/usr/bin/env bash
# Runs a command beside a throwaway PostgreSQL server, whose URL is in PYCLUST_TEST_POSTGRES.
set -euo pipefail

# Debian keeps the server's programs off the PATH.
for programs in /usr/lib/postgresql/*/bin; do PATH=$programs:$PATH; done
if ! command -v initdb > /dev/null; then
    echo "PostgreSQL's initdb was not found. Install the server, or put it on the PATH." >&2
    exit 1
fi

folder=$(mktemp -d /tmp/pyclust-postgres.XXXXXX)  # TMPDIR may be closed to the server's user

as_owner() {  # the server refuses to run as root
    if ((EUID == 0)); then (cd "$folder" && runuser -u postgres -- "$@"); else "$@"; fi
}

clean_up() {
    if [[ -f $folder/data/postmaster.pid ]]; then
        as_owner "$(command -v pg_ctl)" stop --silent --pgdata "$folder/data" --mode immediate || true
    fi
    rm -rf "$folder"
}
trap clean_up EXIT

password=$(python3 -c 'import secrets; print(secrets.token_hex())')
port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
echo "$password" > "$folder/password"
if ((EUID == 0)); then chown -R postgres "$folder"; fi

as_owner "$(command -v initdb)" --pgdata "$folder/data" --username postgres --no-sync \
    --auth scram-sha-256 --pwfile "$folder/password" --encoding UTF8 --locale C > /dev/null
as_owner "$(command -v pg_ctl)" start --silent --wait --pgdata "$folder/data" --log "$folder/log" \
    --options "-h 127.0.0.1 -p $port -k '' -F" || { cat "$folder/log" >&2; exit 1; }

export PYCLUST_TEST_POSTGRES=postgresql://postgres:$password@127.0.0.1:$port/postgres
"$@"
