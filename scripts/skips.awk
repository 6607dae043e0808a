# Usage: awk -v ci=true -f skips.awk skips.txt LastTest.log LastTestsDisabled.log
#
# Lists the skips of a CTest run. In CI, exits with 1 if skips.txt lacks one of them.
# A test says `skipped CASE: REASON`, or `skipped: REASON` for all its cases, which "-" stands for.

function is_listed(test, name, reason,    row) {
    for (row = 1; row <= rows; row++)
        if (test ~ tests[row] && name == names[row] && reason == reasons[row])
            return 1
    return 0
}

function report(test, name, reason,    refused) {
    if (seen[test, name, reason]++) # each rank may say it
        return
    if (!count++)
        print "\nSkipped:"
    explained[test] = 1
    refused = ci == "true" && !is_listed(test, name, reason)
    refusals += refused
    printf "  %s%s%s: %s\n", (refused ? "NOT ALLOWED " : ""), test, (name == "-" ? "" : " " name),
           reason
}

FILENAME == ARGV[1] && NF && !/^#/ {
    gsub(/\./, "[.]", $1)
    gsub(/\*/, ".*", $1)
    tests[++rows] = "^" $1 "$"
    names[rows] = $2
    sub(/^[^ ]+ +[^ ]+ +/, "")
    reasons[rows] = $0
}

FILENAME == ARGV[2] && /^[0-9]+\/[0-9]+ Test: / {
    running = $3
}

FILENAME == ARGV[2] && /^skipped( [^ ]+)?: / {
    report(running, $1 == "skipped" ? substr($2, 1, length($2) - 1) : "-",
           substr($0, index($0, ": ") + 2))
}

FILENAME == ARGV[3] {
    sub(/^[0-9]+:/, "")
    if (!($0 in explained))
        report($0, "-", "it gave no reason")
}

END {
    exit refusals > 0
}
