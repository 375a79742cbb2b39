//! Precedence climbing over the tokens, by the table in R's `?Syntax`.

use std::ops::Range;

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

/// An infix operator's usual spelling and how tightly it binds.
fn infix(token: Token<'_>) -> Option<(&'static str, u8)> {
    let Token::Symbol(symbol) = token else {
        return None;
    };
    Some(match symbol {
        "|" | "||" => ("|", 1),
        "&" | "&&" => ("&", 2),
        "==" | "!=" | "<" | "<=" | ">" | ">=" => (symbol, COMPARISON),
        "+" | "-" => (symbol, 5),
        "*" | "/" => (symbol, 6),
        "%%" | "%/%" | "%in%" => (symbol, 7),
        "^" | "**" => ("^", POWER),
        _ => return None,
    })
}

fn constant(name: &str) -> Option<f64> {
    match name {
        "pi" => Some(std::f64::consts::PI),
        "TRUE" => Some(1.0),
        "FALSE" => Some(0.0),
        "Inf" => Some(f64::INFINITY),
        "NA" => Some(f64::NAN),
        _ => None,
    }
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
