#!/usr/bin/env bash
# Who may list, open and control what: by uid on the Unix socket, and by token over TLS.
# shellcheck source=tests/pool/serve/support.sh
. "$(dirname "$0")/support.sh"
needs_a_server

needs_other_users() {
    needs setpriv
    setpriv --reuid=4001 --regid=4001 --clear-groups true 2>/dev/null || skip "not root"
    chmod 711 "$work" .
}

# As expect, but as the uid $1.
as() {
    expect "$2" setpriv --reuid="$1" --regid="$1" --clear-groups "${@:3}"
}

lists() {
    [[ $(sed -n 's/^export="\(.*\)":$/\1/p' out | xargs) == "$1" ]] || fail "the list is not: $1"
}

test_the_uid_decides() {
    needs_other_users
    make_pool --emulate
    expect 0 weir pool volume set pool a --owner 4001 --size 8M
    expect 0 weir pool volume set pool b --owner 4002
    start
    as 4001 0 nbdinfo --list "$(uri '')"
    lists a
    as 4003 0 nbdinfo --list "$(uri '')"
    lists ''
    expect 0 nbdinfo --list "$(uri '')"
    lists 'a b'

    as 4001 0 nbdinfo --size "$(uri '')"
    equals out $((8 << 20))
    as 4003 1 nbdinfo --size "$(uri '')"
    expect 1 nbdinfo --size "$(uri '')"

    as 4001 1 nbdinfo --size "$(uri b)"
    holds log "refused volume 'b' to uid 4001"
    sed "s/'b'/'c'/" err >forbidden
    as 4001 1 nbdinfo --size "$(uri c)"
    cmp err forbidden || fail "a tenant can tell which volumes exist"
    expect 0 weir pool volume set pool b --owner 4001
    as 4001 0 nbdinfo --size "$(uri b)"
    as 4002 1 nbdinfo --size "$(uri b)"
}

test_tenants_cannot_control_the_pool() {
    needs_other_users
    install -D "$BUILD_DIR/libexec/weir/weir-pool" ./weir-pool
    make_pool --emulate
    start
    as 4001 1 ./weir-pool volume token pool a
    holds err "only root and the server's user"
    as 4001 1 ./weir-pool volume set pool a --owner 4001
    holds err "only root and the server's user"
    status_has 'v["a"]["owner_uid"] == 0'
}

test_an_owner_sees_only_its_own_figures() {
    needs_other_users
    install -D "$BUILD_DIR/libexec/weir/weir-pool" ./weir-pool
    make_pool --emulate
    expect 0 weir pool volume set pool a --owner 4001
    start
    io 0 a 'write 0 64k'
    as 4001 0 ./weir-pool status pool --json
    json_is 'list(v) == ["a"] and v["a"]["total"]["write_bytes"] == 65536 and not j["channels"]'
    as 4001 0 ./weir-pool top pool
    holds out a
}

test_idle_connections_lock_no_one_else_out() {
    needs_other_users
    make_pool --emulate
    expect 0 weir pool volume set pool b --owner 4002
    start
    spawn python3 -S -c 'import os, socket, time
os.setuid(4001)
held = [socket.socket(socket.AF_UNIX) for _ in range(1000)]
for each in held:
    each.connect("nbd")
print("connected", flush=True)
time.sleep(60)' >idle
    await grep -q connected idle
    as 4002 0 nbdinfo --size "$(uri b)"
    holds log 'refused uid 4001'
    (($(wc -l <log) < 50)) || fail "the log is flooded"
}

# Sets `port`, and `a` and `b` to the volumes' secret names.
start_on_tcp() {
    start --port 0 "$@"
    await grep -q '127.0.0.1 port' log
    port=$(sed -n 's/.*127.0.0.1 port //p' log)
    a=$(weir pool volume token pool a) b=$(weir pool volume token pool b)
}

by_key() {
    expect "$1" nbdinfo "${3:---size}" "nbds://tenant@127.0.0.1:$port/$2?tls-psk-file=keys.psk"
}

test_the_token_decides() {
    needs psktool
    make_pool --emulate
    expect 0 psktool -u tenant -p keys.psk
    start_on_tcp --tls-psk keys.psk --metrics metrics
    [[ $a =~ ^a:[0-9a-f]{32}$ && ${a#a} != "${b#b}" ]]
    by_key 0 "$a"
    for export in '' a a: "b${a#a}" "${a%?}" "${a}0" "${a#a:}"; do
        by_key 1 "$export"
    done
    by_key 0 '' --list
    lists ''
    expect 1 nbdinfo --size "nbd://127.0.0.1:$port/$a"
    holds log 'TCP needs TLS'
    io 0 a 'write 0 4k' # the Unix socket needs neither

    expect 0 weir pool status pool --json
    cat out log metrics "/proc/$server/cmdline" >shown
    lacks shown "${a:2:24}"
}

test_a_new_token_shuts_out_the_old() {
    needs psktool
    make_pool --emulate
    expect 0 psktool -u tenant -p keys.psk
    start_on_tcp --tls-psk keys.psk
    hold --object tls-creds-psk,id=tls,endpoint=client,dir=.,username=tenant --image-opts \
        "driver=nbd,host=127.0.0.1,port=$port,export=$a,tls-creds=tls"
    expect 0 weir pool volume token pool b --renew
    tell 'read 0 1k' 'read 1024/1024'
    expect 0 weir pool volume token pool a --renew
    local renewed
    renewed=$(<out)
    tell 'read 0 2k' 'Operation not permitted'
    by_key 1 "$a"
    by_key 0 "$renewed"
    crash
    expect 0 weir pool volume token pool a
    equals out "$renewed"
}

# Makes $1/$2-key.pem and $1/$2-cert.pem from the template's lines in $3. The rest goes to certtool.
certify() {
    printf 'cn = %s\n%b\n' "$2" "$3" >template
    expect 0 certtool --generate-privkey --key-type=ecdsa --outfile "$1/$2-key.pem"
    expect 0 certtool --template template --load-privkey "$1/$2-key.pem" \
        --outfile "$1/$2-cert.pem" "${@:4}"
}

test_certificates_on_tcp_alone() {
    needs certtool
    local by_ca=(--generate-certificate --load-ca-certificate pki/ca-cert.pem
        --load-ca-privkey pki/ca-key.pem)
    make_pool --emulate
    mkdir pki stranger
    certify pki ca 'ca\ncert_signing_key' --generate-self-signed
    expect 1 weir pool serve pool --port 0 --tls-certificates pki
    holds err 'pki/server-cert.pem: cannot read'
    certify pki server 'ip_address = 127.0.0.1\ntls_www_server\nsigning_key' "${by_ca[@]}"
    certify pki client 'tls_www_client\nsigning_key' "${by_ca[@]}"
    cp pki/ca-cert.pem stranger

    spawn weir pool serve pool --port 0 --tls-certificates pki --tls-verify-peer 2>log
    await grep -q '127.0.0.1 port' log
    local address
    address=127.0.0.1:$(sed -n 's/.*127.0.0.1 port //p' log)/$(weir pool volume token pool a)
    expect 0 nbdinfo --size "nbds://$address?tls-certificates=pki"
    expect 1 nbdinfo --size "nbds://$address?tls-certificates=stranger"
    expect 1 nbdinfo --size "nbd://$address"
    holds err TLS
}

run_tests
