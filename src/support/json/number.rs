use std::borrow::Cow;

/// An integer with up to this many trailing zeros is written out; one with more gets an exponent.
const MAX_PLAIN_ZEROS: usize = 30;

/// One text for every spelling of a JSON number's value: `2`, `2.0` and `20e-1` all give `2`.
pub fn canonical_number(number: &str) -> Cow<'_, str> {
    let (sign, unsigned) = split_sign(number);
    if unsigned.len() <= MAX_PLAIN_ZEROS && number != "-0" && unsigned.bytes().all(|byte| byte.is_ascii_digit()) {
        return Cow::Borrowed(number);
    }
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let padded = [whole, fraction].concat();
    let without_trailing_zeros = padded.trim_end_matches('0');
    let digits = without_trailing_zeros.trim_start_matches('0');
    if digits.is_empty() {
        return Cow::Borrowed("0");
    }
    let exponent = add(exponent, whole.len() as i128 - without_trailing_zeros.len() as i128);
    Cow::Owned(match exponent.parse::<usize>() {
        Ok(zeros) if zeros <= MAX_PLAIN_ZEROS => format!("{sign}{digits}{}", "0".repeat(zeros)),
        _ => format!("{sign}{digits}e{exponent}"),
    })
}

fn split_sign(number: &str) -> (&str, &str) {
    number.strip_prefix('-').map_or(("", number.trim_start_matches('+')), |unsigned| ("-", unsigned))
}

/// `exponent + shift`, for an exponent of any length.
fn add(exponent: &str, shift: i128) -> String {
    if let Ok(small) = exponent.parse::<i64>() {
        return (i128::from(small) + shift).to_string();
    }
    // The exponent outweighs the shift, so its sign stays.
    let (sign, magnitude) = split_sign(exponent);
    let mut carry = if sign.is_empty() { shift } else { -shift };
    let mut reversed = String::with_capacity(magnitude.len());
    for digit in magnitude.bytes().rev() {
        carry += i128::from(digit) - i128::from(b'0');
        reversed.push(char::from(b'0' + carry.rem_euclid(10) as u8));
        carry = carry.div_euclid(10);
    }
    let sum: String = carry.to_string().chars().chain(reversed.chars().rev()).collect();
    format!("{sign}{}", sum.trim_start_matches('0'))
}
