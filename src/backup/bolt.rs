//! Just enough of bbolt, etcd's file format, to walk a bucket. No maintained crate reads it.
//!
//! A page has a header of 16 bytes, and then elements of 16 bytes each. Numbers are little-endian
//! on both processors that RKE2 is built for.

use super::Part;
use std::io;

const MAGIC: u32 = 0xED0C_DAED;
const HEADER: u64 = 16;
const ELEMENT: u64 = 16;
const BRANCH: u16 = 1;
const LEAF: u16 = 2;
const BLOCK: u64 = 4096;
/// Of a key, no more than this is read. Nor is of a value, unless a walk asks for more.
const PREFIX: u64 = 48;

pub struct Bolt<'a> {
    part: &'a Part,
    page_size: u64,
    root: u64,
    value_prefix: u64,
    /// The block that was read last, and its place.
    block: (u64, Vec<u8>),
}

/// The beginnings of a key and of its value.
pub struct Record {
    pub key: Vec<u8>,
    pub value: Vec<u8>,
    value_at: u64,
    value_size: u64,
}

fn broken() -> io::Error {
    io::Error::other("its database does not parse")
}

fn number<const N: usize>(bytes: &[u8], at: usize) -> io::Result<[u8; N]> {
    bytes.get(at..).and_then(<[u8]>::first_chunk).copied().ok_or_else(broken)
}

/// One of the first two pages. Transactions write them in turn.
struct Meta {
    page_size: u64,
    root: u64,
    /// `None` if the page fails its checksum, as after a power cut.
    transaction: Option<u64>,
}

impl Meta {
    fn read(part: &Part, at: u64) -> Option<Self> {
        const CHECKED: usize = 56;
        let bytes = part.bytes_at(at + HEADER, 64).ok()?;
        let page_size = u32::from_le_bytes(number(&bytes, 8).ok()?).into();
        if u32::from_le_bytes(number(&bytes, 0).ok()?) != MAGIC || page_size < 512 {
            return None;
        }
        let field = |at| number(&bytes, at).map(u64::from_le_bytes).ok();
        let is_whole = fnv_1a(bytes.get(..CHECKED)?) == field(CHECKED)?;
        Some(Self { page_size, root: field(16)?, transaction: field(48).filter(|_| is_whole) })
    }
}

fn fnv_1a(bytes: &[u8]) -> u64 {
    let step = |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01B3);
    bytes.iter().fold(0xCBF2_9CE4_8422_2325, step)
}

impl<'a> Bolt<'a> {
    /// `None` for any other file.
    pub fn open(part: &'a Part) -> Option<Self> {
        let first = Meta::read(part, 0)?;
        let Meta { page_size, root, .. } = match Meta::read(part, first.page_size) {
            Some(second) if second.transaction > first.transaction => second,
            Some(_) | None => first,
        };
        Some(Self { part, page_size, root, value_prefix: PREFIX, block: Default::default() })
    }

    /// Its walks give this many bytes of each value.
    pub fn with_a_prefix_of(self, value_prefix: u64) -> Self {
        Self { value_prefix, ..self }
    }

    /// Visits the bucket's records in the order of their keys.
    pub fn walk(&mut self, bucket: &[u8], visit: impl FnMut(Record)) -> io::Result<()> {
        let mut found = None;
        self.walk_from(self.place_of(self.root)?, |record| {
            if record.key == bucket {
                found = Some(record);
            }
        })?;
        let Record { value, value_at, .. } = found.ok_or_else(broken)?;
        // A small bucket has no page of its own, and lies in its parent's value.
        match u64::from_le_bytes(number(&value, 0)?) {
            0 => self.walk_from(value_at + HEADER, visit),
            page => self.walk_from(self.place_of(page)?, visit),
        }
    }

    /// All of a record's value, which may have up to 1 MiB.
    pub fn whole_value(&mut self, record: &Record) -> io::Result<Vec<u8>> {
        if record.value_size > crate::text::SMALL_INPUT {
            return Err(broken());
        }
        self.read(record.value_at, record.value_size)
    }

    fn place_of(&self, page: u64) -> io::Result<u64> {
        page.checked_mul(self.page_size).filter(|&at| at < self.part.size).ok_or_else(broken)
    }

    fn walk_from(&mut self, first: u64, mut visit: impl FnMut(Record)) -> io::Result<()> {
        let mut waiting = vec![first];
        // Damage may have made a circle. A sound file has room for every element that it lists.
        let mut room = self.part.size;
        while let Some(page) = waiting.pop() {
            let header = self.read(page, HEADER)?;
            let kind = u16::from_le_bytes(number(&header, 8)?);
            let count = u64::from(u16::from_le_bytes(number(&header, 10)?));
            let each = if kind == BRANCH { self.page_size } else { ELEMENT };
            room = room.checked_sub(count * each / 2).ok_or_else(broken)?;
            let table = self.read(page + HEADER, count * ELEMENT)?;
            let elements = table.chunks(ELEMENT as usize);
            match kind {
                BRANCH => {
                    for element in elements.rev() {
                        waiting.push(self.place_of(u64::from_le_bytes(number(element, 8)?))?);
                    }
                }
                LEAF => {
                    for (index, element) in (0..).zip(elements) {
                        visit(self.record(page + HEADER + index * ELEMENT, element)?);
                    }
                }
                _ => return Err(broken()),
            }
        }
        Ok(())
    }

    fn record(&mut self, element_at: u64, element: &[u8]) -> io::Result<Record> {
        let field = |at| number(element, at).map(u32::from_le_bytes).map(u64::from);
        let key_at = element_at + field(4)?;
        let value_at = key_at + field(8)?;
        let key = self.read(key_at, field(8)?.min(PREFIX))?;
        let value = self.read(value_at, field(12)?.min(self.value_prefix))?;
        Ok(Record { key, value, value_at, value_size: field(12)? })
    }

    fn read(&mut self, at: u64, size: u64) -> io::Result<Vec<u8>> {
        let (start, bytes) = &self.block;
        if at < *start || at + size > start + bytes.len() as u64 {
            self.block = (at, self.part.bytes_at(at, size.max(BLOCK))?);
        }
        let (start, bytes) = &self.block;
        let from = (at - start) as usize;
        bytes.get(from..from + size as usize).map(<[u8]>::to_vec).ok_or_else(broken)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAGE: usize = 4096;

    /// The root that is taken from a file whose two meta pages name the roots 10 and 11.
    fn root_of(transactions: [u64; 2], torn: Option<usize>) -> u64 {
        let mut bytes = include_bytes!("../../tests/fixtures/etcd.snapshot").to_vec();
        for (page, transaction) in transactions.into_iter().enumerate() {
            let meta = &mut bytes[page * PAGE + HEADER as usize..];
            assert_eq!(fnv_1a(&meta[..56]).to_le_bytes(), meta[56..64], "etcd's own checksum");
            meta[16..24].copy_from_slice(&(10 + page as u64).to_le_bytes());
            meta[48..56].copy_from_slice(&transaction.to_le_bytes());
            if torn != Some(page) {
                let checksum = fnv_1a(&meta[..56]);
                meta[56..64].copy_from_slice(&checksum.to_le_bytes());
            }
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), bytes).unwrap();
        Bolt::open(&Part::open(file.path()).unwrap()).unwrap().root
    }

    #[test]
    fn the_last_whole_transaction_counts() {
        assert_eq!([root_of([8, 7], None), root_of([8, 9], None)], [10, 11]);
        assert_eq!([root_of([8, 7], Some(0)), root_of([8, 9], Some(1))], [11, 10]);
    }
}
