//! The form of the files that one run leaves for the next: its differences, and its baseline.

use serde::Serialize;
use serde::de::DeserializeOwned;

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec(value).expect("captures are plain data")
}

/// Only the version that wrote a file reads it.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let mut reader = rmp_serde::Deserializer::from_read_ref(bytes);
    reader.set_max_depth(4096);
    T::deserialize(&mut reader).ok()
}
