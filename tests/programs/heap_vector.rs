#[inline(never)]
fn leaks() {
    std::mem::forget(std::hint::black_box(Vec::<u8>::with_capacity(5_000_000)));
}

fn main() {
    std::thread::spawn(leaks).join().unwrap();
}
