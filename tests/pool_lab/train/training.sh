#!/usr/bin/env bash
# weir pool train.
# shellcheck source=tests/cmd/harness.sh
. "$(dirname "$0")/../../cmd/harness.sh"

# Kills the process $2 when the file $1 appears, or after two minutes.
kill_once_there_is() {
    for _ in $(seq 2400); do
        [[ -e $1 ]] && break
        sleep 0.05
    done
    kill -KILL "$2"
    wait "$2" || true
}

test_a_killed_training_resumes_to_the_same_model() {
    local train=(weir pool train --policy weir --iterations 2 --seed 3)

    expect 0 "${train[@]}" -o whole --jobs 2
    holds out "reward"
    holds whole/weir.svg "Learning curve (simulated)"

    "${train[@]}" -o broken --jobs 3 >/dev/null &
    kill_once_there_is broken/weir.progress $!
    [[ ! -e broken/weir.json ]] || fail "the training was over before it could be killed"

    expect 1 "${train[@]}" -o broken --resume --seed 4
    holds err "another seed"
    expect 0 "${train[@]}" -o broken --resume
    (($(grep -c reward out) == 1)) || fail "it began again"
    cmp whole/weir.json broken/weir.json
    expect 0 "${train[@]}" -o broken --resume
    holds err "stays as it is"
    [[ ! -e broken/weir.progress ]] || fail "the record of training is still there"

    # A fresh start that stops at an earlier model leaves the older weir.json to be trained anew.
    cp -r whole again
    "${train[@]}" --policy fleetio -o again --jobs 1 >/dev/null &
    kill_once_there_is again/weir.pending $!
    expect 0 "${train[@]}" -o again --resume
    holds out "reward"
    [[ ! -e again/weir.pending ]] || fail "the model is still pending"
}

test_ssdkeeper_leaves_a_curve_of_its_loss() {
    expect 0 weir pool train --policy ssdkeeper --iterations 1 -o models
    (($(grep -c 'epochs  loss' out) == 10)) || fail "the curve does not have ten points"
    holds models/ssdkeeper.svg "Learning curve (simulated)"
    holds models/ssdkeeper.svg "Epoch"
}

test_mistakes_are_named_before_any_training() {
    expect 2 weir pool train
    holds err "-o DIR"
    expect 2 weir pool train -o models --policy fleet
    holds err "did you mean fleetio"
    expect 1 weir pool train -o models ./absent.csv
    holds err "absent.csv"
    touch file
    expect 1 weir pool train -o file/models
    holds err "file/models"
}

test_the_shipped_models_load_and_a_missing_one_is_said() {
    local sim=(weir pool sim terasort ycsb --channels 2 --warm-up 0s --duration 1s --json)

    expect 0 "${sim[@]}"
    equals err ""
    for model in "$BUILD_DIR"/share/weir/pool/{fleetio,weir}.json; do
        holds "$model" '"seed":1,"iterations":150,' # the defaults, which must reproduce it
    done
    holds out '"fleetio":'
    holds out '"weir":'
    expect 0 "${sim[@]}" --policy weir --models absent
    holds err "absent/weir.json"
    holds err "rule takes the place"
    lacks out '"weir":'
    mkfifo weir.json
    expect 0 "${sim[@]}" --policy weir --models .
    holds err "not a regular file"
}

run_tests
