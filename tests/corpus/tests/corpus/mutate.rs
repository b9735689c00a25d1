//! Slips that a programmer might make in a body, each as one edit of a real file.

use std::ops::Range;

use cl_corpus::Sample;
use cl_syntax::{Punct, TokenKind};
use fastrand::Rng;

use crate::pick;

const ELEMENTS: [&str; 9] = [
    "char", "uchar", "short", "ushort", "int", "uint", "long", "float", "double",
];
const WIDTHS: [&str; 6] = ["", "2", "3", "4", "8", "16"];
const SPACES: [&str; 5] = ["global", "local", "constant", "private", ""];
const MEMBERS: [&str; 10] = [
    "x", "w", "xy", "xyz", "xx", "s0", "s7", "lo", "odd", "value",
];
const OPERATORS: [&str; 16] = [
    "+", "-", "*", "/", "%", "&", "|", "<<", "<", "==", "&&", "=", "+=", ".", "->", ",",
];
const LITERALS: [&str; 6] = ["0", "1u", "2L", "0.5f", "0.5", "\"text\""];

/// A token that is written in the file, or the name of a macro that it calls.
struct Word {
    kind: TokenKind,
    range: Range<usize>,
}

/// A file, and the words of each of its functions' bodies.
pub struct Original {
    text: String,
    bodies: Vec<Vec<Word>>,
}

/// A file with one edit.
pub struct Mutant {
    pub text: String,
    /// The edit, for a failure to show.
    pub edit: String,
}

type Edit = (Range<usize>, String);
type Mutation = fn(&Site, &mut Rng) -> Option<Edit>;

const MUTATIONS: [Mutation; 16] = [
    misspell,
    confuse_names,
    |site, _| site.replace(""),
    |site, _| site.replace(&format!("{0} {0}", site.text(0))),
    swap_tokens,
    drop_argument,
    add_argument,
    |site, rng| retype(site, |_, width| format!("{}{width}", pick(rng, &ELEMENTS))),
    |site, rng| {
        retype(site, |element, _| {
            format!("{element}{}", pick(rng, &WIDTHS))
        })
    },
    change_member,
    drop_declaration,
    change_qualifier,
    add_qualifier,
    change_operator,
    change_literal,
    drop_subscript,
];

impl Original {
    /// The sample's own file, if it has a body and we read it without errors.
    pub fn new(sample: &Sample) -> Option<Original> {
        let (unit, text) = (sample.parse(), std::fs::read_to_string(&sample.path).ok()?);
        let lines = text.split_inclusive('\n');
        let starts =
            Vec::from_iter(lines.scan(0, |at, line| Some(std::mem::replace(at, *at + line.len()))));
        let word = |token: &cl_syntax::Token| {
            let (span, is_written) = (token.place(), token.site.contains(token.span));
            let (place, spelling) = (unit.sources.locate(span), unit.sources.text(span));
            let name = spelling.split('(').next().filter(|_| !is_written);
            let spelling = name.unwrap_or(spelling);
            let start = starts.get(place.line as usize - 1)? + place.column as usize - 1;
            let range = start..start + spelling.len();
            let is_here = unit.sources.file(span).path.as_ref() == Some(&sample.path)
                && text.get(range.clone()) == Some(spelling);
            let kind = if is_written {
                token.kind
            } else {
                TokenKind::Ident
            };
            is_here.then_some(Word { kind, range })
        };
        let mut bodies = Vec::new();
        for body in unit.functions.iter().filter_map(|function| function.body) {
            // A macro that defines a whole function is not in a body.
            if !unit.tokens[body.start]
                .site
                .contains(unit.tokens[body.start].span)
            {
                continue;
            }
            let inside = &unit.tokens[body.start + 1..body.end - 1];
            let mut words = Vec::from_iter(inside.iter().filter_map(word));
            words.sort_by_key(|word| word.range.start);
            words.dedup_by_key(|word| word.range.start);
            bodies.extend((words.len() > 1).then_some(words));
        }
        (unit.errors.is_empty() && !bodies.is_empty()).then_some(Original { text, bodies })
    }

    /// Picks a mutation, then a place where it applies. Some files have none.
    pub fn mutate(&self, rng: &mut Rng) -> Option<Mutant> {
        let mutation = pick(rng, &MUTATIONS);
        let (range, new) = (0..200).find_map(|_| {
            let words = &self.bodies[rng.usize(..self.bodies.len())];
            let site = Site {
                file: &self.text,
                words,
                at: rng.usize(..words.len()),
            };
            mutation(&site, rng).filter(|(range, new)| self.text[range.clone()] != *new)
        })?;
        let (before, after) = (&self.text[..range.start], &self.text[range.end..]);
        let line = before.matches('\n').count() + 1;
        Some(Mutant {
            edit: format!("line {line}: `{}` to `{new}`", &self.text[range]),
            text: format!("{before} {new} {after}"),
        })
    }
}

/// A word of a body.
struct Site<'a> {
    file: &'a str,
    words: &'a [Word],
    at: usize,
}

impl Site<'_> {
    /// The word that is `ahead` of this one, or nothing.
    fn text(&self, ahead: isize) -> &str {
        let word = self.words.get(self.at.wrapping_add_signed(ahead));
        word.map_or("", |word| &self.file[word.range.clone()])
    }

    fn kind(&self) -> TokenKind {
        self.words[self.at].kind
    }

    fn replace(&self, new: &str) -> Option<Edit> {
        self.replace_through(self.at, new)
    }

    fn replace_through(&self, last: usize, new: &str) -> Option<Edit> {
        let range = self.words[self.at].range.start..self.words.get(last)?.range.end;
        Some((range, new.into()))
    }

    /// The next word that is one of `ends`, outside any brackets that open after this one.
    fn find(&self, ends: &[&str]) -> Option<usize> {
        let mut depth = 0;
        (self.at + 1..self.words.len()).find(|&at| {
            let text = &self.file[self.words[at].range.clone()];
            let is_end = depth == 0 && ends.contains(&text);
            depth += i32::from(matches!(text, "(" | "[" | "{"));
            depth -= i32::from(matches!(text, ")" | "]" | "}"));
            is_end
        })
    }

    /// Whether a declaration of a number starts here.
    fn is_declaration(&self) -> bool {
        let is_type = split_type(self.text(0)).is_some_and(|(stem, ..)| stem.is_empty());
        matches!(self.text(-1), "" | ";" | "{" | "}") && (is_type || self.text(0) == "const")
    }
}

/// A name such as `float4` or `convert_int2`: its stem, its element and its width.
fn split_type(name: &str) -> Option<(&str, &str, &str)> {
    let (stem, ty) = name.split_at(name.rfind('_').map_or(0, |at| at + 1));
    let element = ty.trim_end_matches(|c: char| c.is_ascii_digit());
    ELEMENTS
        .contains(&element)
        .then(|| (stem, element, &ty[element.len()..]))
}

fn misspell(site: &Site, rng: &mut Rng) -> Option<Edit> {
    let mut letters = Vec::from_iter(site.text(0).chars());
    let at = rng.usize(..letters.len().max(1));
    match rng.u8(..3) {
        _ if site.kind() != TokenKind::Ident => return None,
        0 if letters.len() > 1 => drop(letters.remove(at)),
        1 if at > 0 => letters.swap(at - 1, at),
        _ => letters.insert(at, letters[at]),
    }
    site.replace(&String::from_iter(letters))
}

fn confuse_names(site: &Site, rng: &mut Rng) -> Option<Edit> {
    let other = &site.words[rng.usize(..site.words.len())];
    let are_names = site.kind() == TokenKind::Ident && other.kind == TokenKind::Ident;
    site.replace(&site.file[other.range.clone()])
        .filter(|_| are_names)
}

fn swap_tokens(site: &Site, _: &mut Rng) -> Option<Edit> {
    let gap = site.words[site.at].range.end..site.words.get(site.at + 1)?.range.start;
    let swapped = format!("{} {} {}", site.text(1), site.file.get(gap)?, site.text(0));
    site.replace_through(site.at + 1, &swapped)
}

fn drop_argument(site: &Site, _: &mut Rng) -> Option<Edit> {
    let end = site
        .find(&[",", ")", ";"])
        .filter(|_| site.text(0) == ",")?;
    site.replace_through(end - 1, "")
}

fn add_argument(site: &Site, _: &mut Rng) -> Option<Edit> {
    let is_call = site.kind() == TokenKind::Ident && site.text(1) == "(";
    let call = format!("{}(1,", site.text(0));
    site.replace_through(site.at + 1, &call).filter(|_| is_call)
}

fn retype(site: &Site, mut change: impl FnMut(&str, &str) -> String) -> Option<Edit> {
    let (stem, element, width) = split_type(site.text(0))?;
    site.replace(&format!("{stem}{}", change(element, width)))
}

fn change_member(site: &Site, rng: &mut Rng) -> Option<Edit> {
    site.replace(pick(rng, &MEMBERS))
        .filter(|_| matches!(site.text(-1), "." | "->"))
}

fn drop_declaration(site: &Site, _: &mut Rng) -> Option<Edit> {
    site.replace_through(site.find(&[";"]).filter(|_| site.is_declaration())?, "")
}

fn change_qualifier(site: &Site, rng: &mut Rng) -> Option<Edit> {
    let is_space = SPACES[..4].contains(&site.text(0).trim_start_matches('_'));
    site.replace(pick(rng, &SPACES)).filter(|_| is_space)
}

fn add_qualifier(site: &Site, rng: &mut Rng) -> Option<Edit> {
    let qualifiers = [&["const", "const", "static"], &SPACES[..4]].concat();
    let qualified = format!("{} {}", pick(rng, &qualifiers), site.text(0));
    site.replace(&qualified).filter(|_| site.is_declaration())
}

fn change_operator(site: &Site, rng: &mut Rng) -> Option<Edit> {
    site.replace(pick(rng, &OPERATORS))
        .filter(|_| OPERATORS.contains(&site.text(0)))
}

fn change_literal(site: &Site, rng: &mut Rng) -> Option<Edit> {
    site.replace(pick(rng, &LITERALS))
        .filter(|_| site.kind() == TokenKind::Number)
}

fn drop_subscript(site: &Site, _: &mut Rng) -> Option<Edit> {
    let is_subscript = site.kind() == TokenKind::Punct(Punct::LBracket);
    site.replace_through(site.find(&["]"]).filter(|_| is_subscript)?, "")
}
