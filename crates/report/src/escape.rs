//! Keeps users' text as text in each format.

/// One line with no control characters, which a terminal would obey and XML forbids.
pub(crate) fn plain(text: &str) -> String {
    let is_control = |c: char| {
        c.is_control()
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    text.replace(is_control, " ")
}

/// For HTML and SVG, in content or in a quoted attribute.
pub(crate) fn xml(text: &str) -> String {
    plain(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

/// For Markdown, within a line. An underscore inside a word is inert, and stays readable.
pub(crate) fn markdown(text: &str) -> String {
    let chars: Vec<char> = plain(text).chars().collect();
    let is_word = |at: usize| chars.get(at).is_some_and(|c| c.is_alphanumeric());
    let mut out = String::with_capacity(text.len());
    for (at, &c) in chars.iter().enumerate() {
        match c {
            '<' => out.push_str("&lt;"),
            '&' => out.push_str("&amp;"),
            '_' if is_word(at.wrapping_sub(1)) && is_word(at + 1) => out.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' => out.extend(['\\', c]),
            _ => out.push(c),
        }
    }
    out
}

/// The symbols that statisticians put in labels and pdfLaTeX knows only in mathematics.
const MATHEMATICS: &str = "αalpha βbeta γgamma δdelta εvarepsilon ζzeta ηeta θtheta ιiota κkappa \
    λlambda μmu νnu ξxi πpi ρrho σsigma τtau υupsilon φphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta \
    ΛLambda ΞXi ΠPi ΣSigma ΦPhi ΨPsi ΩOmega ≤leq ≥geq ≠neq ≈approx ∞infty √surd ∈in ℓell";

/// The marks that follow a letter to sit above it, as in θ̂ and x̄.
const ACCENTS: [(char, &str); 3] = [('\u{302}', "hat"), ('\u{303}', "tilde"), ('\u{304}', "bar")];

/// For LaTeX text.
pub(crate) fn latex(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let text = plain(text);
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let symbol = MATHEMATICS.split(' ').find_map(|s| s.strip_prefix(c));
        let symbol = symbol.map(|name| format!("\\{name}"));
        let accent = ACCENTS.iter().find(|it| chars.peek() == Some(&it.0));
        if let Some((_, accent)) = accent.filter(|_| symbol.is_some() || c.is_ascii_alphabetic()) {
            chars.next();
            out += &format!("$\\{accent}{{{}}}$", symbol.unwrap_or(c.into()));
            continue;
        }
        match c {
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => out.extend(['\\', c]),
            '\\' => out.push_str(r"\textbackslash{}"),
            '~' => out.push_str(r"\textasciitilde{}"),
            '^' => out.push_str(r"\textasciicircum{}"),
            '<' => out.push_str(r"\textless{}"),
            '>' => out.push_str(r"\textgreater{}"),
            '|' => out.push_str(r"\textbar{}"),
            // At the start of a row these would be read as arguments of the `\\` before them.
            '[' | ']' | '*' => out.extend(['{', c, '}']),
            '-' if out.ends_with('-') => out.push_str("{}-"),
            '−' => out.push_str("$-$"),
            '₀'..='₉' => out.push_str(&format!("$_{}$", u32::from(c) - u32::from('₀'))),
            '⁰' | '⁴'..='⁹' => out.push_str(&format!("$^{}$", u32::from(c) - u32::from('⁰'))),
            '⁻' => out.push_str("$^-$"),
            _ => match symbol {
                Some(symbol) => out.push_str(&format!("${symbol}$")),
                None => out.push(c),
            },
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_in_text_is_made_inert() {
        assert_eq!(xml("<b a=\"&\">\u{1b}"), "&lt;b a=&quot;&amp;&quot;&gt; ");
        assert_eq!(markdown("_a_b|<i>\n*"), r"\_a_b\|&lt;i> \*");
        assert_eq!(latex(r"[5%_\β₁"), r"{[}5\%\_\textbackslash{}$\beta$$_1$");
        assert_eq!(latex("θ̂ x̄ 10⁻⁴"), r"$\hat{\theta}$ $\bar{x}$ 10$^-$$^4$");
    }
}
