//! Tokens: small, `Copy`, and traceable to the text that the user wrote.

use crate::lex::symbol::{Symbol, Symbols};
use crate::source::Span;

/// A token before or after preprocessing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    /// What it is.
    pub kind: TokenKind,
    /// Its spelling. It may be empty for punctuation, whose kind spells it.
    pub text: Symbol,
    /// Where it is spelled, which may be in a `#define`.
    pub span: Span,
    /// The outermost macro call that produced it, or else `span`.
    pub site: Span,
    /// Who decides its value.
    pub origin: Origin,
    /// The predefined macro or `param` that it is the value of.
    pub(crate) stands_for: Symbol,
    pub(crate) flags: u8,
}

/// The lexical class of a [`Token`]. Keywords are [`Ident`](Self::Ident)s: see [`kw`](crate::kw).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// An identifier or keyword.
    Ident,
    /// A preprocessing number, which may not be a valid literal.
    Number,
    /// A character constant, with its quotes.
    Char,
    /// A string literal, with its quotes.
    String,
    /// An operator or separator.
    Punct(Punct),
    /// A stray character, or a quote that is not closed.
    Other,
    /// The end of the input.
    End,
}

/// Who decides what a token is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The source, the fixed macros of the options, or the standard.
    Source,
    /// The run-time value of `Options::params[index]`. The token stands for the whole value, so
    /// a negative one is a single number that starts with `-`.
    Param(u16),
    /// The driver, as for `__OPENCL_VERSION__` or `__LINE__`. Our value is a guess.
    Device,
}

impl Token {
    /// The first token of its line.
    pub(crate) const LINE_START: u8 = 1;
    /// White space or a comment comes before it.
    pub(crate) const SPACED: u8 = 2;
    /// It names a macro that was being expanded when it was read (C99 6.10.3.4).
    pub(crate) const PAINTED: u8 = 4;
    /// It comes from a macro that a [`Conditional`](crate::Conditional) may define otherwise.
    pub(crate) const UNSETTLED: u8 = 8;

    pub(crate) fn new(kind: TokenKind, text: Symbol, span: Span) -> Token {
        Token {
            kind,
            text,
            span,
            site: span,
            origin: Origin::Source,
            stands_for: crate::kw::EMPTY,
            flags: 0,
        }
    }

    pub(crate) fn has(&self, flags: u8) -> bool {
        self.flags & flags != 0
    }

    /// Whether this is the given punctuation.
    pub fn is(&self, punct: Punct) -> bool {
        matches!(self.kind, TokenKind::Punct(own) if own as u8 == punct as u8)
    }

    /// Whether this is the given identifier or keyword.
    pub fn is_word(&self, word: Symbol) -> bool {
        self.text.0 == word.0 && matches!(self.kind, TokenKind::Ident)
    }

    /// The best place to show a user: its spelling if that is at the site, or else the site.
    pub fn place(&self) -> Span {
        if self.site.contains(self.span) {
            self.span
        } else {
            self.site
        }
    }

    /// How it is written.
    pub fn spelling<'a>(&self, symbols: &'a Symbols) -> &'a str {
        match self.kind {
            TokenKind::Punct(punct) if self.text == crate::kw::EMPTY => punct.spelling(),
            _ => &symbols[self.text],
        }
    }
}

/// A range of indices into [`Unit::tokens`](crate::Unit::tokens).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TokenRange {
    /// The first token.
    pub start: usize,
    /// The token after the last.
    pub end: usize,
}

macro_rules! punctuation {
    ($($name:ident = $text:literal)*) => {
        /// An operator or separator.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Punct {
            $(#[doc = concat!("`", $text, "`")] $name,)*
        }

        impl Punct {
            /// How it is written.
            pub fn spelling(self) -> &'static str {
                match self { $(Punct::$name => $text,)* }
            }
        }
    };
}

punctuation! {
    LParen = "(" RParen = ")" LBracket = "[" RBracket = "]" LBrace = "{" RBrace = "}"
    Comma = "," Semi = ";" Colon = ":" Question = "?" Dot = "." Arrow = "->" Ellipsis = "..."
    Plus = "+" Minus = "-" Star = "*" Slash = "/" Percent = "%" PlusPlus = "++" MinusMinus = "--"
    Amp = "&" Pipe = "|" Caret = "^" Tilde = "~" Bang = "!" Shl = "<<" Shr = ">>"
    AmpAmp = "&&" PipePipe = "||" Lt = "<" Gt = ">" Le = "<=" Ge = ">=" EqEq = "==" Ne = "!="
    Eq = "=" PlusEq = "+=" MinusEq = "-=" StarEq = "*=" SlashEq = "/=" PercentEq = "%="
    AmpEq = "&=" PipeEq = "|=" CaretEq = "^=" ShlEq = "<<=" ShrEq = ">>="
    Hash = "#" HashHash = "##"
}

/// The tokens on one line, with a space wherever the source had one.
pub(crate) fn spell(tokens: &[Token], symbols: &Symbols) -> String {
    let mut text = String::new();
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    for token in tokens {
        let spelling = token.spelling(symbols);
        let would_join = text.ends_with(is_word) && spelling.starts_with(is_word);
        if would_join || (token.has(Token::SPACED) && !text.is_empty()) {
            text.push(' ');
        }
        text.push_str(spelling);
    }
    text
}
