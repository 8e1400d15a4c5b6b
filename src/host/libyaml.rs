//! libyaml's events, behind a safe interface.
//!
//! RKE2 reads YAML with Go's port of libyaml, which accepts and refuses other files than a YAML 1.2
//! parser does. This is in `host` only because calling the library takes `unsafe`.

use std::borrow::Cow;
use std::ffi::CStr;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
#[allow(clippy::unsafe_removed_from_name, reason = "each call still needs its unsafe block")]
use unsafe_libyaml as sys;

/// libyaml skips one at the start of any line, where Go takes it as a part of the key. So libyaml
/// is shown a character of the same length that Unicode never assigns.
const BYTE_ORDER_MARK: &str = "\u{FEFF}";
const ORDINARY_CHARACTER: &str = "\u{FDD0}";

/// Lines and columns count from 1.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    pub byte: usize,
    pub line: usize,
    pub column: usize,
}

pub struct Event {
    pub kind: Kind,
    pub anchor: Option<String>,
    pub start: Position,
    pub end: Position,
}

pub enum Kind {
    /// The start of the stream or of a document.
    Start,
    DocumentEnd,
    StreamEnd,
    Alias(String),
    Scalar {
        text: String,
        is_plain: bool,
        tag: Option<String>,
    },
    SequenceStart {
        is_flow: bool,
    },
    MappingStart {
        is_flow: bool,
    },
    /// Of a sequence or a mapping.
    End,
}

/// The problem is one of libyaml's fixed texts, so it quotes nothing from the file.
pub struct Refusal {
    pub at: Position,
    pub problem: String,
}

pub struct Parser<'a> {
    /// libyaml keeps a pointer to the parser, so it must not move.
    raw: *mut sys::yaml_parser_t,
    text: Cow<'a, str>,
    owns: PhantomData<sys::yaml_parser_t>,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Self {
        let text: Cow<'a, str> = if text.contains(BYTE_ORDER_MARK) {
            text.replace(BYTE_ORDER_MARK, ORDINARY_CHARACTER).into()
        } else {
            text.into()
        };
        let raw = Box::into_raw(Box::new(MaybeUninit::<sys::yaml_parser_t>::zeroed())).cast();
        // SAFETY: `raw` is a live allocation of the right type, and the bytes of `text` stay in
        // place for as long as the parser lives.
        // Initialising cannot fail, since the library aborts when it is out of memory.
        unsafe {
            let _ = sys::yaml_parser_initialize(raw);
            sys::yaml_parser_set_encoding(raw, sys::YAML_UTF8_ENCODING);
            sys::yaml_parser_set_input_string(raw, text.as_ptr(), text.len() as u64);
        }
        Self { raw, text, owns: PhantomData }
    }

    /// After a refusal or the end of the stream, every event is `StreamEnd`.
    pub fn next_event(&mut self) -> Result<Event, Refusal> {
        let mut raw = MaybeUninit::<sys::yaml_event_t>::zeroed();
        // SAFETY: the parser is initialised, and it fills in the event if it succeeds. The event's
        // strings are copied before they are freed.
        unsafe {
            if sys::yaml_parser_parse(self.raw, raw.as_mut_ptr()).fail {
                return Err(self.refusal());
            }
            let event = copy(raw.assume_init_ref());
            sys::yaml_event_delete(raw.as_mut_ptr());
            Ok(event)
        }
    }

    fn refusal(&self) -> Refusal {
        // SAFETY: the parser is initialised, and its problem is null or a static C string.
        let (parser, problem) = unsafe { (&*self.raw, string((&*self.raw).problem.cast())) };
        let mut at = position(parser.problem_mark);
        // For a forbidden character it gives only the byte.
        if parser.error == sys::YAML_READER_ERROR {
            let before = self.text.get(..parser.problem_offset as usize).unwrap_or_default();
            let line = before.rsplit('\n').next().unwrap_or_default();
            at.line = before.matches('\n').count() + 1;
            at.column = line.chars().count() + 1;
        }
        Refusal { at, problem: problem.unwrap_or_default() }
    }
}

impl Drop for Parser<'_> {
    fn drop(&mut self) {
        // SAFETY: `new` made and initialised the parser, and nothing uses it after this.
        unsafe {
            sys::yaml_parser_delete(self.raw);
            drop(Box::from_raw(self.raw.cast::<MaybeUninit<sys::yaml_parser_t>>()));
        }
    }
}

fn position(mark: sys::yaml_mark_t) -> Position {
    Position {
        byte: mark.index as usize,
        line: mark.line as usize + 1,
        column: mark.column as usize + 1,
    }
}

/// # Safety
/// `text` is null or a C string.
unsafe fn string(text: *const u8) -> Option<String> {
    // SAFETY: the caller vouches for it.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text.cast()) }.to_string_lossy().into_owned())
}

/// # Safety
/// `event` was filled in by the parser, and has not been freed.
unsafe fn copy(event: &sys::yaml_event_t) -> Event {
    // SAFETY: each arm reads the part of the union that the event's type names.
    let (kind, anchor) = unsafe {
        match event.type_ {
            sys::YAML_STREAM_START_EVENT | sys::YAML_DOCUMENT_START_EVENT => (Kind::Start, None),
            sys::YAML_DOCUMENT_END_EVENT => (Kind::DocumentEnd, None),
            sys::YAML_SEQUENCE_END_EVENT | sys::YAML_MAPPING_END_EVENT => (Kind::End, None),
            sys::YAML_ALIAS_EVENT => {
                (Kind::Alias(string(event.data.alias.anchor).unwrap_or_default()), None)
            }
            sys::YAML_SCALAR_EVENT => {
                let scalar = event.data.scalar;
                let bytes = std::slice::from_raw_parts(scalar.value, scalar.length as usize);
                let text =
                    String::from_utf8_lossy(bytes).replace(ORDINARY_CHARACTER, BYTE_ORDER_MARK);
                let is_plain = scalar.style == sys::YAML_PLAIN_SCALAR_STYLE;
                (Kind::Scalar { text, is_plain, tag: string(scalar.tag) }, string(scalar.anchor))
            }
            sys::YAML_SEQUENCE_START_EVENT => {
                let start = event.data.sequence_start;
                let is_flow = start.style == sys::YAML_FLOW_SEQUENCE_STYLE;
                (Kind::SequenceStart { is_flow }, string(start.anchor))
            }
            sys::YAML_MAPPING_START_EVENT => {
                let start = event.data.mapping_start;
                let is_flow = start.style == sys::YAML_FLOW_MAPPING_STYLE;
                (Kind::MappingStart { is_flow }, string(start.anchor))
            }
            _ => (Kind::StreamEnd, None),
        }
    };
    Event { kind, anchor, start: position(event.start_mark), end: position(event.end_mark) }
}
