//! Intervals of integers, and the operators that a proof applies to them.
//!
//! Invariant: each operator *encloses*. Given intervals that hold its operands, it returns one
//! that holds its result. Arithmetic is that of the integers: only [`Operator::Wrap`] wraps.

/// Stands for "no bound" as an upper end, and its negative as a lower end.
pub const INFINITY: i128 = 1 << 120;

/// The integers from `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    /// The least.
    pub low: i128,
    /// The greatest.
    pub high: i128,
}

impl Interval {
    /// No integer: the value of an expression that is never evaluated.
    pub const EMPTY: Interval = Interval { low: 1, high: 0 };
    /// Every integer.
    pub const ANY: Interval = Interval::new(-INFINITY, INFINITY);
    /// Zero and above.
    pub const NATURAL: Interval = Interval::new(0, INFINITY);
    /// Zero alone.
    pub const ZERO: Interval = Interval::new(0, 0);

    /// From `low` to `high`. Ends too large to keep are moved outwards.
    #[inline]
    pub const fn new(low: i128, high: i128) -> Interval {
        const fn saturate(end: i128) -> i128 {
            match end {
                INFINITY.. => INFINITY,
                _ if end < -INFINITY => -INFINITY,
                _ => end,
            }
        }
        if low > high {
            return Interval::EMPTY;
        }
        Interval {
            low: saturate(low),
            high: saturate(high),
        }
    }

    /// `value` alone.
    #[inline]
    pub const fn point(value: i128) -> Interval {
        Interval::new(value, value)
    }

    /// The values of an integer type.
    pub const fn of_type(bits: u32, signed: bool) -> Interval {
        let low = if signed { -(1 << (bits - 1)) } else { 0 };
        Interval::new(low, low + (1 << bits) - 1)
    }

    /// Whether it holds nothing.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    /// Its only member, if it has just one.
    #[inline]
    pub fn single(self) -> Option<i128> {
        if self.low == self.high && self.is_finite() {
            Some(self.low)
        } else {
            None
        }
    }

    /// Whether all of it lies in `outer`.
    #[inline]
    pub fn within(self, outer: Interval) -> bool {
        self.low > self.high || (outer.low <= self.low && self.high <= outer.high)
    }

    #[inline]
    fn is_finite(self) -> bool {
        self.low > -INFINITY && self.high < INFINITY
    }

    #[inline]
    fn meet(self, other: Interval) -> Interval {
        Interval::new(self.low.max(other.low), self.high.min(other.high))
    }

    #[inline]
    fn join(self, other: Interval) -> Interval {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other,
            (_, true) => self,
            _ => Interval::new(self.low.min(other.low), self.high.max(other.high)),
        }
    }

    #[inline]
    fn negated(self) -> Interval {
        Interval::new(-self.high, -self.low)
    }

    #[inline]
    fn plus(self, other: Interval) -> Interval {
        let no_low = self.low == -INFINITY || other.low == -INFINITY;
        let no_high = self.high == INFINITY || other.high == INFINITY;
        let (low, high) = (self.low + other.low, self.high + other.high);
        Interval::new(
            if no_low { low.min(-INFINITY) } else { low },
            if no_high { high.max(INFINITY) } else { high },
        )
    }

    #[inline]
    fn times(self, other: Interval) -> Interval {
        if self.low >= 0 && other.low >= 0 {
            return Interval::new(product(self.low, other.low), product(self.high, other.high));
        }
        self.corners(other, product)
    }

    /// Encloses `f`, which must be monotone in each operand.
    #[inline]
    fn corners(self, other: Interval, f: impl Fn(i128, i128) -> i128) -> Interval {
        let (a, b) = (f(self.low, other.low), f(self.low, other.high));
        let (c, d) = (f(self.high, other.low), f(self.high, other.high));
        Interval::new(a.min(b).min(c).min(d), a.max(b).max(c).max(d))
    }

    /// Encloses a function that is odd in its second operand, given its half for positive ones.
    #[inline]
    fn by_sign(self, other: Interval, f: impl Fn(Interval, Interval) -> Interval) -> Interval {
        let positive = Interval::new(other.low.max(1), other.high);
        let negative = Interval::new((-other.high).max(1), -other.low);
        match (positive.is_empty(), negative.is_empty()) {
            (true, true) => Interval::ANY,
            (false, true) => f(self, positive),
            (true, false) => f(self, negative).negated(),
            (false, false) => f(self, positive).join(f(self, negative).negated()),
        }
    }

    fn remainder(self, divisor: Interval) -> Interval {
        if let Some(divisor) = divisor.single().filter(|&d| d != 0 && self.is_finite()) {
            let turns = quotient(self.low, divisor);
            if turns == quotient(self.high, divisor) {
                return self.plus(Interval::point(-turns * divisor));
            }
        }
        if self.low >= 0 && self.high < divisor.low {
            return self;
        }
        let largest = divisor.high.max(-divisor.low);
        let limit = if divisor.is_finite() {
            (largest - 1).max(0)
        } else {
            INFINITY
        };
        Interval::new(self.low.clamp(-limit, 0), self.high.clamp(0, limit))
    }

    /// The `x` for which `x * factor` can lie in `self`.
    fn factor(self, factor: Interval) -> Interval {
        if Interval::ZERO.within(factor) && Interval::ZERO.within(self) {
            return Interval::ANY;
        }
        self.by_sign(factor, |product, factor| {
            let (near, far) = (factor.low, factor.high);
            let low = ceiling(product.low, if product.low < 0 { near } else { far });
            let high = -ceiling(-product.high, if product.high < 0 { far } else { near });
            Interval::new(low, high)
        })
    }

    /// The `x` for which `x / divisor` can lie in `self`.
    fn dividend(self, divisor: Interval) -> Interval {
        if divisor.low < 1 || !divisor.is_finite() {
            return Interval::ANY;
        }
        let spare = |wanted: bool| if wanted { divisor.high - 1 } else { 0 };
        let spare = Interval::new(-spare(self.low <= 0), spare(self.high >= 0));
        self.times(divisor).plus(spare)
    }

    #[inline]
    fn wrap(self, range: Interval) -> Interval {
        if self.within(range) {
            return self;
        }
        let mask = range.high - range.low;
        let low = ((self.low - range.low) & mask) + range.low;
        let moved = Interval::new(low, low + (self.high - self.low));
        if self.is_finite() && moved.within(range) {
            moved
        } else {
            range
        }
    }

    /// The members that equal one of `wanted`, modulo two to the power `bits`.
    fn congruent(self, wanted: Interval, bits: u32) -> Interval {
        if !self.is_finite() || !wanted.is_finite() {
            return self;
        }
        let (mask, width) = ((1 << bits) - 1, wanted.high - wanted.low);
        let gap = |past: i128| if past <= width { 0 } else { mask + 1 - past };
        Interval::new(
            self.low + gap((self.low - wanted.low) & mask),
            self.high - gap((wanted.high - self.high) & mask),
        )
    }

    /// The bits that are set in every member, and those that may be set in some.
    fn bits(self) -> (i128, i128) {
        if !self.is_finite() || (self.low < 0) != (self.high < 0) {
            return (0, -1);
        }
        let free = ones(self.low ^ self.high);
        (self.low & !free, self.low | free)
    }

    /// The values of the narrowest signed type that holds both.
    fn width(self, other: Interval) -> Interval {
        let both = self.join(other);
        let high = ones(both.high.max(!both.low));
        Interval::new(!high, high)
    }

    fn and(self, other: Interval) -> Interval {
        let (x, mask) = match other.single() {
            Some(mask) => (self, Some(mask)),
            None => (other, self.single()),
        };
        match mask {
            Some(mask) if mask >= 0 && mask == ones(mask) => return x.wrap(Interval::new(0, mask)),
            // The mask only clears low bits, which rounds down.
            Some(mask) if x.low >= 0 && x.is_finite() && ones(!mask & ones(x.high)) & mask == 0 => {
                return Interval::new(x.low & mask, x.high & mask);
            }
            _ => {}
        }
        let limit = |x: Interval| if x.low >= 0 { x.high } else { INFINITY };
        let ((set, some), (other_set, other_some)) = (self.bits(), other.bits());
        if self.low < 0 && other.low < 0 {
            return self.width(other);
        }
        let mut high = limit(self).min(limit(other));
        if some & other_some >= 0 {
            high = high.min(some & other_some);
        }
        Interval::new(set & other_set, high)
    }

    fn or(self, other: Interval, exclusive: bool) -> Interval {
        if self.low < 0 || other.low < 0 || !self.is_finite() || !other.is_finite() {
            return self.width(other);
        }
        let ((set, some), (other_set, other_some)) = (self.bits(), other.bits());
        let (low, high) = if exclusive {
            let low = (set & !other_some) | (other_set & !some);
            (low, (some | other_some) & !(set & other_set))
        } else {
            let low = (set | other_set).max(self.low).max(other.low);
            (low, some | other_some)
        };
        Interval::new(low, high.min(self.high + other.high))
    }

    fn except(self, value: Interval) -> Interval {
        match value.single() {
            Some(value) if value == self.low => Interval::new(value + 1, self.high),
            Some(value) if value == self.high => Interval::new(self.low, value - 1),
            _ => self,
        }
    }

    fn powers_of_two(self) -> Interval {
        if self.high < 1 {
            return Interval::EMPTY;
        }
        Interval::new(ones(self.low.max(1) - 1) + 1, 1 << self.high.ilog2())
    }
}

impl std::fmt::Display for Interval {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let end = |end: i128| {
            if end.abs() == INFINITY {
                String::new()
            } else {
                end.to_string()
            }
        };
        match self.single() {
            Some(value) => write!(f, "{value}"),
            None if self.is_empty() => f.write_str("nothing"),
            None => write!(f, "{}..={}", end(self.low), end(self.high)),
        }
    }
}

/// All the bits up to the highest that is set in `value`, which is not negative.
#[inline]
fn ones(value: i128) -> i128 {
    i128::MAX >> (value.leading_zeros() - 1)
}

#[inline]
fn product(a: i128, b: i128) -> i128 {
    match (i64::try_from(a), i64::try_from(b)) {
        (Ok(a), Ok(b)) => i128::from(a) * i128::from(b),
        _ => a.saturating_mul(b),
    }
}

/// `a / b` as C rounds it. Dividing 128 bits is slow, and seldom needed.
#[inline]
fn quotient(a: i128, b: i128) -> i128 {
    match (u64::try_from(a), u64::try_from(b)) {
        (Ok(a), Ok(b)) => i128::from(a / b),
        _ => a / b,
    }
}

/// A lower end divided by a positive number, rounded up.
#[inline]
fn ceiling(low: i128, divisor: i128) -> i128 {
    match low {
        1.. if divisor == INFINITY => 1,
        1.. => quotient(low - 1, divisor) + 1,
        _ if low == -INFINITY => low,
        _ => -quotient(-low, divisor),
    }
}

/// A function of two intervals `a` and `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    /// `a + b`
    Add,
    /// `a - b`
    Sub,
    /// `a * b`
    Mul,
    /// `a / b`, rounded towards zero, for `b` other than zero.
    Div,
    /// `a % b`, for `b` other than zero.
    Rem,
    /// `a << b`, for `b` from 0 to 63.
    Shl,
    /// `a >> b`, for `b` from 0 to 63.
    Shr,
    /// `a & b`
    And,
    /// `a | b`
    Or,
    /// `a ^ b`
    Xor,
    /// The lesser.
    Min,
    /// The greater.
    Max,
    /// `a` converted to the type whose values are `b`.
    Wrap,
    /// What that conversion adds to `a`.
    WrapChange,
    /// A value that lies in both.
    Meet,
    /// A value that lies in either.
    Join,
    /// `a`, unless `b` is empty.
    When,
    /// A member of `a` that differs from `b`.
    Except,
    /// An `x` for which `x * b` lies in `a`.
    Factor,
    /// An `x` for which `x / b` lies in `a`.
    Dividend,
    /// A member of `a` that equals a member of `b` in its low 32 bits.
    Congruent32,
    /// A member of `a` that equals a member of `b` in its low 64 bits.
    Congruent64,
    /// A power of two that lies in `a`.
    PowerOfTwo,
    /// A count of low zero bits that `a` has at least, and everything above it.
    LowZeros,
    /// The offsets at which `b` bytes surely lie within `a` bytes. This one errs on the small
    /// side, so it only says what a check allows.
    Room,
}

impl Operator {
    #[cfg(test)]
    pub const ALL: [Operator; 25] = {
        use Operator::*;
        [
            Add,
            Sub,
            Mul,
            Div,
            Rem,
            Shl,
            Shr,
            And,
            Or,
            Xor,
            Min,
            Max,
            Wrap,
            WrapChange,
            Meet,
            Join,
            When,
            Except,
            Factor,
            Dividend,
            Congruent32,
            Congruent64,
            PowerOfTwo,
            LowZeros,
            Room,
        ]
    };

    /// The result for operands `a` and `b`.
    #[inline]
    pub fn apply(self, a: Interval, b: Interval) -> Interval {
        if a.is_empty() || b.is_empty() {
            return match self {
                Operator::Join => a.join(b),
                Operator::Except => a,
                _ => Interval::EMPTY,
            };
        }
        let count = || Interval::new(b.low.clamp(0, 63), b.high.clamp(0, 63));
        match self {
            Operator::Add => a.plus(b),
            Operator::Sub => a.plus(b.negated()),
            Operator::Mul => a.times(b),
            Operator::Div | Operator::Shr if !a.is_finite() => Interval::ANY,
            Operator::Div => a.by_sign(b, |a, b| a.corners(b, quotient)),
            Operator::Rem => a.remainder(b),
            Operator::Shl => a.corners(count(), |x, n| product(x, 1 << n)),
            Operator::Shr => a.corners(count(), |x, n| x >> n),
            Operator::And | Operator::Or | Operator::Xor => match (self, a.single(), b.single()) {
                (Operator::And, Some(a), Some(b)) => Interval::point(a & b),
                (Operator::Or, Some(a), Some(b)) => Interval::point(a | b),
                (Operator::Xor, Some(a), Some(b)) => Interval::point(a ^ b),
                (Operator::And, ..) => a.and(b),
                _ => a.or(b, self == Operator::Xor),
            },
            Operator::Min => Interval::new(a.low.min(b.low), a.high.min(b.high)),
            Operator::Max => Interval::new(a.low.max(b.low), a.high.max(b.high)),
            Operator::Wrap => a.wrap(b),
            Operator::WrapChange if a.within(b) => Interval::ZERO,
            Operator::WrapChange => a.wrap(b).plus(a.negated()),
            Operator::Meet => a.meet(b),
            Operator::Join => a.join(b),
            Operator::When => a,
            Operator::Except => a.except(b),
            Operator::Factor => a.factor(b),
            Operator::Dividend => a.dividend(b),
            Operator::Congruent32 => a.congruent(b, 32),
            Operator::Congruent64 => a.congruent(b, 64),
            Operator::PowerOfTwo => a.powers_of_two(),
            Operator::LowZeros => {
                Interval::new(a.single().map_or(0, i128::trailing_zeros).into(), INFINITY)
            }
            Operator::Room => Interval::new(0, a.low - b.high),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A number near zero or near a power of two, where operators change their ways.
    fn number(rng: &mut fastrand::Rng) -> i128 {
        let base = [0, 0, 0, 16, 1 << 31, 1 << 32, 1 << 62][rng.usize(..7)];
        base * [1, 1, -1][rng.usize(..3)] + rng.i128(-9..=9)
    }

    fn around(rng: &mut fastrand::Rng, value: i128) -> Interval {
        let mut slack = || match rng.u8(..8) {
            0..3 => 0,
            3..7 => number(rng).abs(),
            _ => 4 * INFINITY,
        };
        Interval::new(value - slack(), value + slack())
    }

    #[test]
    fn every_operator_encloses_its_result() {
        use Operator::*;
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..400_000 {
            let operator = Operator::ALL[rng.usize(..Operator::ALL.len())];
            let (x, y) = (number(&mut rng), number(&mut rng));
            let range = Interval::of_type([3, 32, 64][rng.usize(..3)], rng.bool());
            let wrapped = (x - range.low).rem_euclid(range.high - range.low + 1) + range.low;
            let (x, y, result) = match operator {
                Div | Rem | Dividend if y == 0 => continue,
                Except if x == y => continue,
                Room => continue,
                Add => (x, y, x + y),
                Sub => (x, y, x - y),
                Mul => (x, y, x * y),
                Div => (x, y, x / y),
                Rem => (x, y, x % y),
                Shl => (x, y & 63, x << (y & 63)),
                Shr => (x, y & 63, x >> (y & 63)),
                And => (x, y, x & y),
                Or => (x, y, x | y),
                Xor => (x, y, x ^ y),
                Min => (x, y, x.min(y)),
                Max => (x, y, x.max(y)),
                Wrap => (x, y, wrapped),
                WrapChange => (x, y, wrapped - x),
                Meet => (x, x, x),
                Join => (x, y, if rng.bool() { x } else { y }),
                When | Except => (x, y, x),
                Factor => (x * y, y, x),
                Dividend => (x / y, y, x),
                Congruent32 => (x, x + ((y % 3) << 32), x),
                Congruent64 => (x, x + ((y % 3) << 64), x),
                PowerOfTwo => (1 << (x & 63), y, 1 << (x & 63)),
                LowZeros => (x, y, x.trailing_zeros().into()),
            };
            let (a, mut b) = (around(&mut rng, x), around(&mut rng, y));
            if matches!(operator, Wrap | WrapChange) {
                b = range;
            }
            let enclosure = operator.apply(a, b);
            assert!(
                Interval::point(result).within(enclosure),
                "{operator:?} of {x} in {a:?} and {y} in {b:?} is {result}, not in {enclosure:?}"
            );
        }
    }

    #[test]
    fn common_indices_are_exact() {
        let check = |operator: Operator, a: [i128; 2], b: [i128; 2], result: [i128; 2]| {
            let [a, b, result] = [a, b, result].map(|[low, high]| Interval::new(low, high));
            assert_eq!(operator.apply(a, b), result, "{operator:?}");
        };
        check(Operator::Rem, [0, 5], [8, 8], [0, 5]);
        check(Operator::Rem, [-9, 20], [8, 8], [-7, 7]);
        check(Operator::And, [0, 5], [7, 7], [0, 5]);
        check(Operator::And, [5, 14], [!3, !3], [4, 12]);
        check(Operator::Xor, [0, 15], [1, 8], [0, 15]);
        check(Operator::Wrap, [-2, -1], [0, 255], [254, 255]);
        check(Operator::Factor, [1, 15], [4, 4], [1, 3]);
        check(Operator::Congruent32, [-3, 90], [0, 9], [0, 9]);
        check(Operator::PowerOfTwo, [3, 15], [0, 0], [4, 8]);
        check(Operator::Room, [16, 16], [4, 4], [0, 12]);
    }
}
