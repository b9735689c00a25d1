//! The bytes of one entry: a checksum, its whole key and its value.
//!
//! A hash only names the file and finds damage. The key is compared in full, so a collision is a miss.

use twox_hash::XxHash64;

/// XXH64, which is the same in every program and on every platform.
pub(super) fn hash(bytes: &[u8]) -> u64 {
    XxHash64::oneshot(0, bytes)
}

pub(super) fn encode(key: &[u8], value: &[u8]) -> Vec<u8> {
    let body = join([key, value]);
    [&hash(&body).to_le_bytes(), &body[..]].concat()
}

/// The value, if `file` is whole and is the entry for `key`.
pub(super) fn decode<'a>(file: &'a [u8], key: &[u8]) -> Option<&'a [u8]> {
    let (checksum, body) = file.split_first_chunk()?;
    match split(body)?[..] {
        [found, value] if found == key && hash(body) == u64::from_le_bytes(*checksum) => {
            Some(value)
        }
        _ => None,
    }
}

/// The fields as one string of bytes, each after its length.
pub(crate) fn join(fields: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    let mut joined = Vec::new();
    for field in fields {
        joined.extend((field.as_ref().len() as u64).to_le_bytes());
        joined.extend(field.as_ref());
    }
    joined
}

/// Undoes [`join`].
pub(crate) fn split(mut joined: &[u8]) -> Option<Vec<&[u8]>> {
    let mut fields = Vec::new();
    while !joined.is_empty() {
        let (len, rest) = joined.split_first_chunk()?;
        let field;
        (field, joined) = rest.split_at_checked(u64::from_le_bytes(*len).try_into().ok()?)?;
        fields.push(field);
    }
    Some(fields)
}

#[cfg(test)]
mod tests {
    use super::{decode, encode};

    #[test]
    fn only_a_whole_entry_with_the_same_key_is_read() {
        let file = encode(b"key", b"some value");
        assert_eq!(decode(&file, b"key"), Some(&b"some value"[..]));
        assert_eq!(decode(&file, b"keys"), None);
        assert_eq!(decode(&[&file[..], &[0; 8]].concat(), b"key"), None);
        for at in 0..file.len() {
            assert_eq!(decode(&file[..at], b"key"), None);
            for bit in 0..8 {
                let mut damaged = file.clone();
                damaged[at] ^= 1 << bit;
                assert_eq!(decode(&damaged, b"key"), None);
            }
        }
    }
}
