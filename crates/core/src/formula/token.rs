//! Splits a formula into numbers, names, quoted text and operators.

use std::ops::Range;

use super::FormulaError;

/// Longer spellings come first, so that `<=` is not read as `<`.
const SYMBOLS: [&str; 23] = [
    "%in%", "%/%", "%%", "**", "<=", ">=", "==", "!=", "&&", "||", "+", "-", "*", "/", "^", "<",
    ">", "!", "&", "|", "(", ")", ",",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Number(f64),
    Name(&'a str),
    /// A name in backticks, which is never a constant or a function.
    Quoted(&'a str),
    Text(&'a str),
    Symbol(&'static str),
    End,
}

/// The tokens with their byte ranges; the last is always [`Token::End`].
pub(super) fn tokenise(text: &str) -> Result<Vec<(Token<'_>, Range<usize>)>, FormulaError> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let start = text.len() - rest.len();
        let (token, length) = next_token(rest, first)
            .map_err(|message| FormulaError::new(message, start..start + first.len_utf8()))?;
        tokens.push((token, start..start + length));
        rest = rest[length..].trim_start();
    }
    tokens.push((Token::End, text.len()..text.len()));
    Ok(tokens)
}

fn next_token(rest: &str, first: char) -> Result<(Token<'_>, usize), String> {
    let digit_first = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    if digit_first(rest.strip_prefix('.').unwrap_or(rest)) {
        return number(rest);
    }
    if first.is_alphabetic() || matches!(first, '.' | '_') {
        let outside_name = |c: char| !(c.is_alphanumeric() || matches!(c, '.' | '_'));
        let length = rest.find(outside_name).unwrap_or(rest.len());
        return Ok((Token::Name(&rest[..length]), length));
    }
    if matches!(first, '`' | '"' | '\'') {
        let (inner, _) = rest[1..]
            .split_once(first)
            .ok_or_else(|| format!("this {first} is never closed"))?;
        let token = match first {
            '`' => Token::Quoted(inner),
            _ => Token::Text(inner),
        };
        return Ok((token, inner.len() + 2));
    }
    match SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
        Some(symbol) => Ok((Token::Symbol(symbol), symbol.len())),
        None if first == '=' => {
            Err("unexpected `=`: compare with `==`, and give arguments by position".into())
        }
        None if first == ':' => Err("unexpected `:`; write an interaction as `a*b`".into()),
        None if matches!(first, '−' | '–') => {
            Err(format!("`{first}` is a typeset dash; type `-`"))
        }
        None => Err(format!("unexpected `{first}`")),
    }
}

fn number(rest: &str) -> Result<(Token<'_>, usize), String> {
    let span =
        |text: &str, inside: fn(char) -> bool| text.find(|c| !inside(c)).unwrap_or(text.len());
    let mut length = span(rest, |c| c.is_ascii_digit() || c == '.');
    if let Some(exponent) = rest[length..].strip_prefix(['e', 'E']) {
        let digits = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
        let count = span(digits, |c| c.is_ascii_digit());
        if count > 0 {
            length = rest.len() - digits.len() + count;
        }
    }
    let text = &rest[..length];
    let value = text
        .parse()
        .map_err(|_| format!("`{text}` is not a number"))?;
    Ok((Token::Number(value), length))
}
