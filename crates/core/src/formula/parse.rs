//! Precedence climbing over the tokens, by the table in R's `?Syntax`.

use std::ops::Range;

use super::Usage;
use super::program::{Formula, FormulaError, Step};
use super::token::{Token, tokenise};

/// The longest formula accepted.
pub const MOST_CHARACTERS: usize = 10_000;
/// The deepest nesting of brackets, calls and operators accepted.
pub const MOST_NESTING: usize = 100;

const NOT: u8 = 3;
const COMPARISON: u8 = 4;
const SIGN: u8 = 8;
const POWER: u8 = 9;

/// The infix operators, with how tightly they bind and their help.
const INFIX: [(&[&str], u8, &str); 7] = [
    (
        &["^"],
        POWER,
        "A power, also written `**`. Powers group from the right.",
    ),
    (
        &["%%", "%/%", "%in%"],
        7,
        "The remainder, integer division, and membership of a list, as in `x %in% c(1, 2)`.",
    ),
    (&["*", "/"], 6, "Multiplication and division."),
    (&["+", "-"], 5, "Addition and subtraction."),
    (
        &["==", "!=", "<", "<=", ">", ">="],
        COMPARISON,
        "Comparisons. They do not chain, so write `a < b & b < c`.",
    ),
    (&["&"], 2, "Logical and, also written `&&`."),
    (&["|"], 1, "Logical or, also written `||`."),
];

/// The prefix operators, in the form of [`INFIX`].
const PREFIX: [(&[&str], u8, &str); 2] = [
    (&["-x", "+x"], SIGN, "A sign."),
    (&["!x"], NOT, "Logical not."),
];

/// The constants, with their values and their help.
const CONSTANTS: [(&str, f64, &str); 5] = [
    ("pi", std::f64::consts::PI, "3.14159…"),
    ("TRUE", 1.0, "The number 1."),
    ("FALSE", 0.0, "The number 0."),
    (
        "Inf",
        f64::INFINITY,
        "Infinity, as for an event that never happens.",
    ),
    ("NA", f64::NAN, "A missing value."),
];

/// Every operator, for the reference. Those that bind most tightly come first.
pub fn operators() -> Vec<Usage> {
    let mut levels = [&INFIX[..], &PREFIX].concat();
    levels.sort_by_key(|&(_, binding, _)| std::cmp::Reverse(binding));
    let usage = |(symbols, _, help): (&[&str], _, _)| Usage::new(symbols, help);
    levels.into_iter().map(usage).collect()
}

/// Every constant, for the reference.
pub fn constants() -> Vec<Usage> {
    CONSTANTS
        .map(|(name, _, help)| Usage::new([name], help))
        .into()
}

/// An infix operator's usual spelling and how tightly it binds.
fn infix(token: Token<'_>) -> Option<(&'static str, u8)> {
    let symbol = match token {
        Token::Symbol("||") => "|",
        Token::Symbol("&&") => "&",
        Token::Symbol("**") => "^",
        Token::Symbol(symbol) => symbol,
        _ => return None,
    };
    let level = INFIX.iter().find(|(symbols, ..)| symbols.contains(&symbol));
    level.map(|&(_, binding, _)| (symbol, binding))
}

fn constant(name: &str) -> Option<f64> {
    let found = CONSTANTS.iter().find(|(known, ..)| *known == name);
    found.map(|&(_, value, _)| value)
}

impl Formula {
    /// Parses `text`. Names and functions are looked up when the formula is evaluated.
    ///
    /// # Errors
    /// On bad syntax, or beyond [`MOST_CHARACTERS`] or [`MOST_NESTING`].
    pub fn parse(text: &str) -> Result<Self, FormulaError> {
        if let Some((at, extra)) = text.char_indices().nth(MOST_CHARACTERS) {
            let message = format!("a formula may have at most {MOST_CHARACTERS} characters");
            return Err(FormulaError::new(message, at..at + extra.len_utf8()));
        }
        let mut parser = Parser {
            tokens: tokenise(text)?,
            next: 0,
            steps: Vec::new(),
        };
        parser.expression(0, 0)?;
        if parser.peek() != Token::End {
            return Err(parser.error("expected an operator, such as `*`, or the formula's end"));
        }
        Ok(Self {
            text: text.into(),
            steps: parser.steps,
        })
    }

    /// Whether formulas read `name` as a constant, so that it cannot name anything else.
    pub fn is_reserved(name: &str) -> bool {
        constant(name).is_some()
    }
}

struct Parser<'a> {
    tokens: Vec<(Token<'a>, Range<usize>)>,
    next: usize,
    steps: Vec<(Step, Range<usize>)>,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Token<'a> {
        self.tokens[self.next].0
    }

    fn span(&self) -> Range<usize> {
        self.tokens[self.next].1.clone()
    }

    fn error(&self, message: impl Into<String>) -> FormulaError {
        FormulaError::new(message, self.span())
    }

    fn accept(&mut self, token: Token<'_>) -> bool {
        let found = self.peek() == token;
        self.next += usize::from(found);
        found
    }

    fn expect(&mut self, symbol: &'static str) -> Result<(), FormulaError> {
        if self.accept(Token::Symbol(symbol)) {
            return Ok(());
        }
        Err(self.error(format!("expected `{symbol}`")))
    }

    /// Reads operands joined by operators that bind at least as tightly as `loosest`.
    fn expression(&mut self, loosest: u8, depth: usize) -> Result<(), FormulaError> {
        if depth > MOST_NESTING {
            return Err(self.error(format!("a formula may nest at most {MOST_NESTING} deep")));
        }
        self.operand(depth + 1)?;
        let mut previous = 0;
        while let Some((name, binding)) = infix(self.peek()).filter(|op| op.1 >= loosest) {
            if binding == COMPARISON && previous == COMPARISON {
                return Err(self.error("comparisons do not chain; write `a < b & b < c`"));
            }
            previous = binding;
            let span = self.span();
            self.next += 1;
            let operands = if name == "%in%" {
                if !self.accept(Token::Name("c")) {
                    return Err(self.error("expected a list such as `c(1, 2)`"));
                }
                1 + self.arguments(depth + 1)?
            } else {
                // Powers group from the right, and everything else from the left.
                self.expression(binding + u8::from(binding != POWER), depth + 1)?;
                2
            };
            self.steps.push((Step::Apply(name.into(), operands), span));
        }
        Ok(())
    }

    fn operand(&mut self, depth: usize) -> Result<(), FormulaError> {
        let (token, span) = (self.peek(), self.span());
        self.next += usize::from(token != Token::End);
        let step = match token {
            Token::Number(value) => Step::Number(value),
            Token::Text(text) => Step::Text(text.into()),
            Token::Quoted(name) => Step::Name(name.into()),
            Token::Name(name) if self.peek() == Token::Symbol("(") => {
                Step::Apply(name.into(), self.arguments(depth)?)
            }
            Token::Name(name) => constant(name).map_or(Step::Name(name.into()), Step::Number),
            Token::Symbol("(") => {
                self.expression(0, depth)?;
                return self.expect(")");
            }
            Token::Symbol("+") => return self.expression(SIGN, depth),
            Token::Symbol("-") => {
                self.expression(SIGN, depth)?;
                // A negative literal is one number, as a substituted parameter would be.
                if let Some((Step::Number(value), _)) = self.steps.last_mut() {
                    *value = -*value;
                    return Ok(());
                }
                Step::Apply("-".into(), 1)
            }
            Token::Symbol("!") => {
                self.expression(NOT, depth)?;
                Step::Apply("!".into(), 1)
            }
            Token::Symbol(_) | Token::End => {
                return Err(FormulaError::new("expected a number, a name or `(`", span));
            }
        };
        self.steps.push((step, span));
        Ok(())
    }

    fn arguments(&mut self, depth: usize) -> Result<usize, FormulaError> {
        self.expect("(")?;
        let mut count = 0;
        while !self.accept(Token::Symbol(")")) {
            if count > 0 && !self.accept(Token::Symbol(",")) {
                return Err(self.error("expected `,` or `)`"));
            }
            self.expression(0, depth)?;
            count += 1;
        }
        Ok(count)
    }
}
