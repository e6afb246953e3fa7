# A wrong solution, for docs/finding-a-bug.md. It passes the three samples.
NR == 1 { rounds = $1; health[0] = health[1] = $2; next }
{
    line = NR - 2
    turn = line < rounds ? 2 * line : 2 * (line - rounds) + 1
    kind[turn] = $1
    damage[turn] = $2
}
END {
    for (turn = 0; turn < 2 * rounds; turn++) {
        side = turn % 2
        if (kind[turn] == "A" && kind[turn - 1] != "D") health[1 - side] -= damage[turn]
        if (kind[turn] == "D" && kind[turn + 1] != "A") health[side] -= damage[turn]
        if (health[0] == 0) { print "DEFEAT"; exit }
        if (health[1] == 0) { print "VICTORY"; exit }
    }
    print "TIE"
}
