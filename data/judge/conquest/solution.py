import sys

(rounds, start), *actions = (line.split() for line in sys.stdin)
half, health = int(rounds), [int(start)] * 2
turns = [actions[turn // 2 + turn % 2 * half] for turn in range(2 * half)]
kinds = ["", *(kind for kind, _ in turns), ""]
for turn, (kind, damage) in enumerate(turns):
    if kind == "A" and kinds[turn] != "D":
        health[1 - turn % 2] -= int(damage)
    if kind == "D" and kinds[turn + 2] != "A":
        health[turn % 2] -= int(damage)
    if min(health) <= 0:
        break
print("DEFEAT" if health[0] <= 0 else "VICTORY" if health[1] <= 0 else "TIE")
