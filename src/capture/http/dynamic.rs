//! Random values and the time, drawn from a seed and a fixed moment so that both sites get the same.

use fastrand::Rng;
use jiff::Timestamp;

use super::dates::format_date;
use crate::sources::http::Dynamic;

pub fn draw(dynamic: &Dynamic, random: &mut Rng, now: Timestamp) -> Result<String, String> {
    Ok(match dynamic {
        Dynamic::Uuid => uuid::Builder::from_random_bytes(random.u128(..).to_le_bytes()).into_uuid().to_string(),
        Dynamic::Integer(range) => random.i64(range.clone()).to_string(),
        Dynamic::Float(range) => (range.start + random.f64() * (range.end - range.start)).to_string(),
        Dynamic::Characters { alphabet, length } => {
            (0..*length).filter_map(|_| random.choice(alphabet.bytes())).map(char::from).collect()
        }
        Dynamic::Email => (0..12).map(|_| random.lowercase()).chain("@example.com".chars()).collect(),
        Dynamic::Date { format, is_local, offset } => format_date(now, format, *is_local, *offset)?,
    })
}
