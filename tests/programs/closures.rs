// Two closures of one function, each with a closure of its own, and calls to the standard library.
#[inline(never)]
fn apply(step: impl Fn(u64) -> u64, rounds: u64) -> u64 {
    (0..rounds).fold(1, |sum, at| std::hint::black_box(step(sum ^ at)))
}

fn main() {
    let rounds = std::env::args().count() as u64 * 3_000_000;
    let first = apply(|x| apply(|y| y.wrapping_mul(y) / (x | 1), 4), rounds);
    let second = apply(|x| apply(|y| y.wrapping_mul(x) / (y | 1), 4), rounds);
    println!("{}", first ^ second);
}
