const lines = require("fs").readFileSync(0, "utf8").trim().split("\n");
const [[rounds, start], ...actions] = lines.map((line) => line.split(" "));
const turns = actions.map((_, turn) => actions[(turn >> 1) + (turn % 2) * rounds]);
const health = [+start, +start];
for (const [turn, [kind, damage]] of turns.entries()) {
  if (kind == "A" && turns[turn - 1]?.[0] != "D") health[1 - (turn % 2)] -= damage;
  if (kind == "D" && turns[turn + 1]?.[0] != "A") health[turn % 2] -= damage;
  if (Math.min(...health) <= 0) break;
}
console.log(health[0] <= 0 ? "DEFEAT" : health[1] <= 0 ? "VICTORY" : "TIE");
