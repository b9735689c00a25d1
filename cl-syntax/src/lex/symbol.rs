//! Interns the spelling of tokens, so that names compare and index as integers.

/// An interned string. [`Symbols`] gives its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(pub(crate) u32);

macro_rules! known_symbols {
    ($($name:ident = $text:literal)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms, reason = "numbers the constants")]
        enum Known { $($name),* }

        /// Words that every [`Symbols`] holds, for use in patterns.
        pub mod kw {
            $(
                #[doc = concat!("The spelling \"`", $text, "`\".")]
                pub const $name: super::Symbol = super::Symbol(super::Known::$name as u32);
            )*
        }

        const KNOWN: &[&str] = &[$($text),*];
    };
}

known_symbols! {
    EMPTY = "" ZERO = "0" ONE = "1"

    // Reserved words, from `IF` to `ASM__`. Those from `TYPEDEF` to `ATTRIBUTE__` start declarations.
    IF = "if" ELSE = "else" FOR = "for" WHILE = "while" DO = "do" SWITCH = "switch" CASE = "case"
    DEFAULT = "default" BREAK = "break" CONTINUE = "continue" RETURN = "return" GOTO = "goto"
    SIZEOF = "sizeof" VEC_STEP = "vec_step" ALIGNOF = "_Alignof" ALIGNOF_ = "__alignof"
    ALIGNOF__ = "__alignof__" OFFSETOF = "__builtin_offsetof" TRUE = "true" FALSE = "false"
    STATIC_ASSERT = "_Static_assert" EXTENSION = "__extension__"
    TYPEDEF = "typedef" EXTERN = "extern" STATIC = "static" AUTO = "auto" REGISTER = "register"
    INLINE = "inline" INLINE_ = "__inline" INLINE__ = "__inline__" NORETURN = "_Noreturn"
    KERNEL = "kernel" KERNEL_ = "__kernel"
    CONST = "const" CONST_ = "__const" CONST__ = "__const__"
    VOLATILE = "volatile" VOLATILE_ = "__volatile" VOLATILE__ = "__volatile__"
    RESTRICT = "restrict" RESTRICT_ = "__restrict" RESTRICT__ = "__restrict__"
    GLOBAL = "global" GLOBAL_ = "__global" LOCAL = "local" LOCAL_ = "__local"
    CONSTANT = "constant" CONSTANT_ = "__constant" PRIVATE = "private" PRIVATE_ = "__private"
    GENERIC_ = "__generic"
    READ_ONLY = "read_only" READ_ONLY_ = "__read_only"
    WRITE_ONLY = "write_only" WRITE_ONLY_ = "__write_only"
    READ_WRITE = "read_write" READ_WRITE_ = "__read_write"
    VOID = "void" BOOL = "bool" BOOL_ = "_Bool" CHAR = "char" SHORT = "short" INT = "int"
    LONG = "long" HALF = "half" FLOAT = "float" DOUBLE = "double"
    SIGNED = "signed" SIGNED_ = "__signed" SIGNED__ = "__signed__" UNSIGNED = "unsigned"
    STRUCT = "struct" UNION = "union" ENUM = "enum" ATOMIC = "_Atomic" ALIGNAS = "_Alignas"
    TYPEOF_ = "__typeof" TYPEOF__ = "__typeof__"
    ATTRIBUTE_ = "__attribute" ATTRIBUTE__ = "__attribute__" ASM_ = "__asm" ASM__ = "__asm__"

    // Reserved only in some versions or places.
    GENERIC = "generic" PIPE = "pipe" TYPEOF = "typeof" ASM = "asm"

    ALIGNED = "aligned" PACKED = "packed" REQD_WORK_GROUP_SIZE = "reqd_work_group_size"

    DEFINE = "define" UNDEF = "undef" INCLUDE = "include" INCLUDE_NEXT = "include_next"
    IFDEF = "ifdef" IFNDEF = "ifndef" ELIF = "elif" ELIFDEF = "elifdef" ELIFNDEF = "elifndef"
    ENDIF = "endif" ERROR = "error" WARNING = "warning" LINE = "line" PRAGMA = "pragma"
    IDENT = "ident" ONCE = "once" PUSH_MACRO = "push_macro" POP_MACRO = "pop_macro"
    DEFINED = "defined" HAS_INCLUDE = "__has_include" VA_ARGS = "__VA_ARGS__" VA_OPT = "__VA_OPT__"
}

impl Symbol {
    /// A small number that is unique to the symbol, for indexing tables.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub(crate) fn is_kernel(self) -> bool {
        matches!(self, kw::KERNEL | kw::KERNEL_)
    }

    /// Whether this word is reserved in every version of OpenCL C.
    pub fn is_reserved(self) -> bool {
        self.0 >= kw::IF.0 && self.0 <= kw::ASM__.0
    }
}

/// The text of every [`Symbol`]: index it with one.
///
/// This is a table of our own because the standard one, unoptimised inside a proc macro, would
/// take most of the lexer's time.
#[derive(Clone, Debug)]
pub struct Symbols {
    entries: Vec<(u64, Box<str>)>,
    /// Open addressing: an index into `entries`, or `VACANT`. The length is a power of two.
    slots: Vec<u32>,
}

const VACANT: u32 = u32::MAX;

impl Default for Symbols {
    fn default() -> Self {
        let mut symbols = Symbols {
            entries: Vec::new(),
            slots: vec![VACANT; 4096],
        };
        for text in KNOWN {
            symbols.intern(text);
        }
        symbols
    }
}

impl Symbols {
    /// The symbol for `text`, which is added if it is new.
    pub fn intern(&mut self, text: &str) -> Symbol {
        let hash = hash(text.as_bytes());
        let slot = self.slot(hash, text);
        if self.slots[slot] != VACANT {
            return Symbol(self.slots[slot]);
        }
        let index = self.entries.len() as u32;
        self.slots[slot] = index;
        self.entries.push((hash, text.into()));
        if self.entries.len() * 2 > self.slots.len() {
            self.slots = vec![VACANT; self.slots.len() * 4];
            for (index, (hash, text)) in self.entries.iter().enumerate() {
                let slot = self.slot(*hash, text);
                self.slots[slot] = index as u32;
            }
        }
        Symbol(index)
    }

    /// The symbol for `text`, if it has one.
    pub fn get(&self, text: &str) -> Option<Symbol> {
        let index = self.slots[self.slot(hash(text.as_bytes()), text)];
        (index != VACANT).then_some(Symbol(index))
    }

    /// The slot that holds `text`, or the vacant one where it belongs.
    fn slot(&self, hash: u64, text: &str) -> usize {
        let (slots, entries) = (self.slots.as_slice(), self.entries.as_slice());
        let mask = slots.len() - 1;
        let mut slot = (hash ^ (hash >> 32)) as usize & mask;
        while slots[slot] != VACANT {
            let entry = &entries[slots[slot] as usize];
            if entry.0 == hash && *entry.1 == *text {
                break;
            }
            slot = (slot + 1) & mask;
        }
        slot
    }
}

impl std::ops::Index<Symbol> for Symbols {
    type Output = str;

    fn index(&self, symbol: Symbol) -> &str {
        &self.entries[symbol.index()].1
    }
}

/// FNV-1a.
fn hash(mut bytes: &[u8]) -> u64 {
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    while let [byte, rest @ ..] = bytes {
        hash = (hash ^ *byte as u64).wrapping_mul(0x0100_0000_01b3);
        bytes = rest;
    }
    hash
}

/// A map from symbols that is a plain array.
#[derive(Clone, Debug)]
pub(crate) struct SymbolMap<T>(Vec<Option<T>>);

impl<T> Default for SymbolMap<T> {
    fn default() -> Self {
        SymbolMap(Vec::new())
    }
}

impl<T> SymbolMap<T> {
    pub(crate) fn get(&self, symbol: Symbol) -> Option<&T> {
        let (slots, index) = (self.0.as_slice(), symbol.0 as usize);
        if index < slots.len() {
            slots[index].as_ref()
        } else {
            None
        }
    }

    pub(crate) fn slot(&mut self, symbol: Symbol) -> &mut Option<T> {
        if symbol.index() >= self.0.len() {
            self.0.resize_with(symbol.index() + 1, || None);
        }
        &mut self.0[symbol.index()]
    }
}
