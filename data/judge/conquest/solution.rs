fn main() {
    let text = std::io::read_to_string(std::io::stdin()).unwrap();
    let words: Vec<_> = text.split_whitespace().collect();
    let number = |at: usize| words[at].parse::<i32>().unwrap();
    let (rounds, mut health) = (number(0) as usize, [number(1); 2]);
    let place = |turn: usize| 2 + 2 * (turn / 2 + turn % 2 * rounds);
    let kind = |turn: usize| if turn < 2 * rounds { words[place(turn)] } else { "" };
    for turn in 0..2 * rounds {
        match kind(turn) {
            "A" if turn == 0 || kind(turn - 1) == "A" => {
                health[1 - turn % 2] -= number(place(turn) + 1)
            }
            "D" if kind(turn + 1) != "A" => health[turn % 2] -= number(place(turn) + 1),
            _ => {}
        }
        if let Some(loser) = health.iter().position(|&left| left <= 0) {
            return println!("{}", ["DEFEAT", "VICTORY"][loser]);
        }
    }
    println!("TIE");
}
