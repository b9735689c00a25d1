//! What the source's macros could expand to, under any of their definitions.
//!
//! The preprocessor keeps only the definitions of the arms that it takes, so this reads the files
//! again. That happens only once a mistake has been noted.

use std::collections::{HashMap, HashSet};

use crate::lex;
use crate::lex::symbol::{Symbol, kw};
use crate::lex::token::{Punct, Token, TokenKind};
use crate::model::unit::Unit;

/// Every `#define` of the source, whether its arm is taken or not.
#[derive(Default)]
pub(super) struct Macros {
    /// The names in each macro's definitions, but for its parameters.
    bodies: HashMap<Symbol, Vec<Symbol>>,
    /// The macros whose definitions hold each name.
    users: HashMap<Symbol, Vec<Symbol>>,
    /// The macros that use `##`.
    pasting: HashSet<Symbol>,
    /// The tokens of all files.
    text: Vec<Token>,
}

impl Macros {
    pub fn new(unit: &Unit) -> Macros {
        let (mut macros, mut symbols) = (Macros::default(), unit.symbols.clone());
        for file in &unit.sources.files {
            let lexed = lex::lex(&file.text, file.base, &mut symbols);
            let tokens = lexed.map_or(Vec::new(), |lexed| lexed.tokens);
            // Only a directive ends with an `End`.
            for lines in tokens.split(|token| token.kind == TokenKind::End) {
                let is_hash = |token: &Token| token.is(Punct::Hash) && token.has(Token::LINE_START);
                let (code, directive) =
                    lines.split_at(lines.iter().position(is_hash).unwrap_or(lines.len()));
                macros.text.extend(code);
                if let [_, define, name, rest @ ..] = directive
                    && define.is_word(kw::DEFINE)
                {
                    macros.define(name.text, rest);
                }
            }
        }
        macros
    }

    fn define(&mut self, name: Symbol, rest: &[Token]) {
        let (params, body) = match rest.first() {
            Some(open) if open.is(Punct::LParen) && !open.has(Token::SPACED) => {
                rest.split_at(bracketed(rest))
            }
            _ => (&rest[..0], rest),
        };
        let params: HashSet<_> = names(params).collect();
        let own = self.bodies.entry(name).or_default();
        for word in names(body).filter(|word| !params.contains(word)) {
            own.push(word);
            self.users.entry(word).or_default().push(name);
        }
        if body.iter().any(|token| token.is(Punct::HashHash)) {
            self.pasting.insert(name);
        }
    }

    pub fn contains(&self, name: Symbol) -> bool {
        self.bodies.contains_key(&name)
    }

    /// The names that the macros among `words` may expand to, or `None` if they may paste any.
    pub fn expansions(&self, words: impl Iterator<Item = Symbol>) -> Option<HashSet<Symbol>> {
        let reached = reach(&self.bodies, words.filter(|&word| self.contains(word)));
        reached.is_disjoint(&self.pasting).then_some(reached)
    }

    /// The names that are passed to `macros`, or to a macro that uses one of them.
    pub fn arguments(&self, macros: impl Iterator<Item = Symbol>) -> HashSet<Symbol> {
        let callers = reach(&self.users, macros);
        let (mut arguments, mut rest) = (HashSet::new(), self.text.as_slice());
        while let [first, tail @ ..] = rest {
            let is_call = callers.contains(&first.text)
                && tail.first().is_some_and(|next| next.is(Punct::LParen));
            let (passed, after) = tail.split_at(if is_call { bracketed(tail) } else { 0 });
            arguments.extend(names(passed));
            rest = after;
        }
        arguments
    }
}

/// `start`, and all that `edges` lead to from there.
fn reach(
    edges: &HashMap<Symbol, Vec<Symbol>>,
    start: impl Iterator<Item = Symbol>,
) -> HashSet<Symbol> {
    let (mut pending, mut reached) = (Vec::from_iter(start), HashSet::new());
    while let Some(name) = pending.pop() {
        if reached.insert(name) {
            pending.extend(edges.get(&name).into_iter().flatten());
        }
    }
    reached
}

/// The identifiers among `tokens` that are not keywords.
pub(super) fn names(tokens: &[Token]) -> impl Iterator<Item = Symbol> {
    let words = tokens.iter().filter(|token| token.kind == TokenKind::Ident);
    words
        .map(|word| word.text)
        .filter(|word| !word.is_reserved())
}

/// How many of `tokens` there are up to the end of the bracket that they start with.
pub(super) fn bracketed(tokens: &[Token]) -> usize {
    use Punct::*;
    let mut depth = 0_isize;
    let close = tokens.iter().position(|token| {
        match token.kind {
            TokenKind::Punct(LParen | LBracket | LBrace) => depth += 1,
            TokenKind::Punct(RParen | RBracket | RBrace) => depth -= 1,
            _ => {}
        }
        depth <= 0
    });
    close.map_or(tokens.len(), |close| close + 1)
}
