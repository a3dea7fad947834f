// Time in a closure under generic iterator adaptors, below a function that is not inlined.
use std::hint::black_box;

#[inline(always)]
fn stir<const TAG: u64>(state: u64) -> u64 {
    black_box(state.wrapping_mul(2862933555777941757).wrapping_add(TAG))
}

#[inline(never)]
fn digest<I: Iterator<Item = u64>>(values: I) -> u64 {
    values.fold(1, |sum: u64, value: u64| stir::<7>(sum ^ value))
}

fn main() {
    let count: u64 = black_box(150_000_000);
    black_box(digest((0..count).map(|value: u64| value * 3).filter(|value: &u64| value % 5 != 0)));
}
