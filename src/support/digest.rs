use sha2::{Digest, Sha256};
use xxhash_rust::xxh3::Xxh3Default;

/// Hex digits that rules and reports show of a digest: 64 bits.
pub const SHORT_DIGEST: usize = 16;

/// The start of the SHA-256 of `bytes`. Rule files store these, so the function never changes.
pub fn short_digest(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(&Sha256::digest(bytes)[..SHORT_DIGEST / 2])
}

/// A quick hash for setting equal things aside and for cache keys. No file that outlives this version holds one.
pub fn quick_hash(value: impl std::hash::Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.digest()
}
