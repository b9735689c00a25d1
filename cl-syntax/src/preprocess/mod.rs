//! Expands macros and resolves directives in OpenCL C (C99 6.10).
//!
//! Files are read only through [`Includes`], so tests need no disk and every dependency is
//! recorded. Besides the tokens, one pass yields the plan of the text for the driver, and every
//! choice that the driver might make otherwise. It stops at the first mistake, since all that
//! follows one is suspect. Invariant: each output token points at text the user wrote, even if
//! `##` produced it.

mod arithmetic;
mod assumptions;
mod condition;
mod define;
mod directive;
mod encoding;
mod expand;
mod include;
mod influence;
mod load;
mod outline;
mod position;
mod predefined;

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use crate::embed::Piece;
use crate::lex::symbol::SymbolMap;
use crate::lex::symbol::{Symbol, kw};
use crate::lex::token::{Punct, Token, TokenKind};
use crate::model::unit::Unit;
use crate::source::diagnostic::{Diagnostic, Result};
use crate::source::options::{Includes, Input, Options};
use crate::source::{Span, limits};
use condition::Group;
use define::{Macro, Slot};
use include::Frame;
use load::Header;
pub use load::stays_on_its_line;
pub(crate) use predefined::{MATH, is_query};

/// What the parser needs from the preprocessor, besides the unit's tokens.
pub(crate) struct Expansion {
    /// The macro's name in its `#define`.
    pub(crate) name: Token,
    pub(crate) tokens: Vec<Token>,
    /// Whether the compiler, the device or a `param` selects a definition that it used.
    pub(crate) varies: bool,
}

/// Fills in the tokens of `unit`, and expands each macro that might be a constant.
pub(crate) fn preprocess(
    unit: &mut Unit,
    inputs: &[Input],
    options: &Options,
    includes: &dyn Includes,
) -> Result<Vec<Expansion>> {
    let mut preprocessor = Preprocessor {
        unit,
        options,
        includes,
        state: State::default(),
    };
    preprocessor.predefine()?;
    preprocessor.read_options()?;
    for input in inputs {
        preprocessor.read_input(input)?;
    }
    preprocessor.finish_assumptions();
    preprocessor.find_steering();
    Ok(preprocessor.expand_constants())
}

struct Preprocessor<'a> {
    unit: &'a mut Unit,
    options: &'a Options,
    includes: &'a dyn Includes,
    state: State,
}

#[derive(Default)]
struct State {
    macros: SymbolMap<Slot>,
    /// The source's macros in order of definition, with those since replaced.
    definitions: Vec<Rc<Macro>>,
    /// What `#pragma push_macro` saved.
    saved: HashMap<Symbol, Vec<Slot>>,
    /// What `#pragma pack(push)` saved.
    packs: Vec<Option<u64>>,
    counter: u32,

    /// Tokens to read before any from a file, last first.
    pending: Vec<Token>,
    /// The macros being expanded, each with the length of `pending` at which it ends.
    active: Vec<(Symbol, usize)>,
    /// Flags for the next token, left by a macro that expanded to nothing.
    carried: u8,
    /// How many arguments or directives are being expanded on their own.
    depth: usize,
    /// Whether a macro's arguments are being read.
    in_call: bool,
    /// How much of [`limits::EXPANDED_TOKENS`] is used.
    spent: usize,

    headers: HashMap<PathBuf, Rc<Header>>,
    frames: Vec<Frame>,
    /// Guarded headers that are certainly in the driver's text by now.
    inlined: Vec<usize>,
    included: usize,
    source_bytes: usize,
    /// Whether a file so far mentions `__LINE__` or `__FILE__`.
    tells_position: bool,

    groups: Vec<Group>,
    /// How many tokens of code have been read from files, for telling whether an arm has any.
    code: usize,
    /// The conditionals behind the macros that were looked up since this was last emptied.
    consulted: Vec<usize>,
    /// The conditionals that lie within a macro's call, and so affect all of its expansion.
    within_calls: Vec<usize>,
}

impl Preprocessor<'_> {
    /// Preprocesses the open file to its end.
    fn run(&mut self) -> Result<()> {
        loop {
            let token = self.next()?;
            if !self.state.consulted.is_empty() {
                self.record_uses();
            }
            if matches!(token.kind, TokenKind::End) {
                return Ok(());
            }
            self.unit.tokens.push(token);
        }
    }

    /// The next token of code from the open files, after obeying any directives before it.
    fn read(&mut self) -> Result<Token> {
        loop {
            if self.state.tells_position {
                self.pin_position();
            }
            let Some(frame) = self.state.frames.last_mut() else {
                return Ok(Token::new(TokenKind::End, kw::EMPTY, Span::default()));
            };
            let tokens = frame.header.tokens.as_slice();
            if frame.next == tokens.len() {
                self.leave()?;
                continue;
            }
            let token = tokens[frame.next];
            if token.flags & Token::LINE_START != 0 && token.is(Punct::Hash) {
                let (header, start) = (Rc::clone(&frame.header), frame.next);
                let length = tokens[start..]
                    .iter()
                    .position(|token| matches!(token.kind, TokenKind::End));
                frame.next = length.map_or(tokens.len(), |length| start + length + 1);
                let line = &header.tokens[start..frame.next];
                self.directive(line)?;
                continue;
            }
            frame.next += 1;
            if self.is_skipping() {
                self.skip(&token);
            } else {
                self.state.code += 1;
                return Ok(token);
            }
        }
    }

    /// Counts work against the limit on expansion.
    fn spend(&mut self, tokens: usize, at: &Token) -> Result<()> {
        self.state.spent += tokens;
        if self.state.spent <= limits::EXPANDED_TOKENS {
            return Ok(());
        }
        let message = format!(
            "macros expand to more than the limit of {} tokens",
            limits::EXPANDED_TOKENS
        );
        Err(Diagnostic::new(message)
            .label(at.site, "the limit is reached here")
            .into())
    }

    fn spelling(&self, token: &Token) -> &str {
        token.spelling(&self.unit.symbols)
    }

    fn emit(&mut self, piece: Piece) {
        self.unit.plan.pieces.push(piece);
    }
}
