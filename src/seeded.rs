//! Random numbers that are the same on every machine and any number of threads.

use rand::SeedableRng;

pub type Rng = rand_chacha::ChaCha8Rng;

/// One of a seed's independent sequences. Parallel work takes a `stream` for each item, never for
/// each thread.
pub fn rng(seed: u64, stream: u64) -> Rng {
    let mut rng = Rng::seed_from_u64(seed);
    rng.set_stream(stream);
    rng
}
