//! Just enough of protobuf to find the strings and the inner messages of a message.

const NUMBER: u64 = 0;
const BYTES: u64 = 2;

/// The content of each field with this number. `None` if the message does not parse.
/// The messages that are read here have no fields of a fixed size.
pub fn fields(mut message: &[u8], wanted: u64) -> Option<Vec<&[u8]>> {
    let mut found = Vec::new();
    while !message.is_empty() {
        let tag = take_number(&mut message)?;
        let number = take_number(&mut message)?;
        match tag & 7 {
            NUMBER => {}
            BYTES => {
                let content = message.split_off(..usize::try_from(number).ok()?)?;
                if tag >> 3 == wanted {
                    found.push(content);
                }
            }
            _ => return None,
        }
    }
    Some(found)
}

/// For a field that is not repeated. One that is left out is empty.
pub fn field(message: &[u8], wanted: u64) -> Option<&[u8]> {
    Some(fields(message, wanted)?.pop().unwrap_or_default())
}

/// The content of the field that a message begins with. The rest of the message may be missing.
pub fn first_field(mut start: &[u8]) -> Option<&[u8]> {
    take_number(&mut start).filter(|tag| tag & 7 == BYTES)?;
    let size = usize::try_from(take_number(&mut start)?).ok()?;
    start.get(..size)
}

fn take_number(bytes: &mut &[u8]) -> Option<u64> {
    let size = bytes.iter().position(|byte| byte & 0x80 == 0)? + 1;
    let digits = bytes.split_off(..size)?.iter().rev();
    Some(digits.fold(0, |number, byte| number << 7 | u64::from(byte & 0x7F)))
}
