# Usage: awk -f layers.awk docs/architecture.md SOURCE..., at the top of a tree.
# Prints a line for each include that the page's tables of layers forbid, and for each entry that
# the tables lack or the tree lacks. Fails if it printed any.

function complain(text) {
    print text
    failed = 1
}

# Fills `words` with what stands between backquotes, and returns their number.
function quoted(text, words,    count, pieces, i) {
    count = split(text, pieces, "`")
    for (i = 2; i <= count; i += 2)
        words[i / 2] = pieces[i]
    return int(count / 2)
}

function part_of(path) {
    sub("/.*", "", path)
    return path
}

function folder_of(path) {
    sub("/[^/]*$", "", path)
    return path
}

# The file's own entry, or else its folder's.
function layer_of(path) {
    return path in depth ? path : folder_of(path)
}

function is_placed(path) {
    return part_of(path) in ordered ? layer_of(path) in depth : folder_of(path) in row
}

# | `src/PART` | job | `OTHER`, ... |
function read_part(part, others,    words, i) {
    row[part] = FNR
    for (i = quoted(others, words); i > 0; i--) {
        uses[part, words[i]] = 0
        if (part_of(words[i]) in row)
            complain(FILENAME ": " part " may not include " words[i] ", which stands above it")
    }
}

# | `PART` | `LAYER`, ... |
function read_order(part, layers,    words, i) {
    ordered[part]
    for (i = quoted(layers, words); i > 0; i--)
        depth[words[i] == "." ? part : part "/" words[i]] = i
}

function judge(from, to,    part, other, where) {
    part = part_of(from)
    other = part_of(to)
    where = "src/" from ":" FNR ": " to
    if (!(to in exists))
        complain(where " is no path below src")
    else if (part == other) {
        if (part in ordered && is_placed(to) && depth[layer_of(to)] < depth[layer_of(from)])
            complain(where " lies above " layer_of(from))
    } else if ((part, to) in uses)
        uses[part, to]++
    else if ((part, other) in uses)
        uses[part, other]++
    else if (other != "common")
        complain(where " is not among what " part " may include")
}

BEGIN {
    page = ARGV[1]
    for (i = 2; i < ARGC; i++)
        exists[substr(ARGV[i], length("src/") + 1)]
}

FILENAME == page {
    if (/^## /)
        in_section = $0 == "## Layers"
    if (in_section && split($0, cells, "|") > 3 && quoted(cells[2], names) == 1) {
        if (sub("^src/", "", names[1]))
            read_part(names[1], cells[4])
        else
            read_order(names[1], cells[3])
    }
    next
}

/^# *include "/ {
    file = substr(FILENAME, length("src/") + 1)
    split($0, cells, "\"")
    if (is_placed(file))
        judge(file, cells[2])
}

END {
    for (file in exists) {
        found[part_of(file)]
        found[layer_of(file)]
        if (!is_placed(file))
            unplaced[folder_of(file)]
    }
    for (entry in unplaced)
        complain(page ": the layers lack src/" entry)
    for (entry in row)
        listed[entry]
    for (entry in depth)
        listed[entry]
    for (entry in listed)
        if (!(entry in found))
            complain(page ": the tree lacks src/" entry)
    for (entry in uses)
        if (!uses[entry] && split(entry, names, SUBSEP))
            complain(page ": " names[1] " includes nothing of " names[2])
    exit failed
}
