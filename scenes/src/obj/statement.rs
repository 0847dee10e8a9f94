//! The syntax that OBJ and MTL share: a keyword and its words on each line.

use std::borrow::Cow;

/// One line, with any that continue it.
pub(super) struct Statement<'a> {
    /// Counted from 1.
    pub line: usize,
    pub keyword: &'a str,
    /// All after the keyword, trimmed. A name may hold spaces and `#`.
    pub rest: Cow<'a, str>,
    /// Whether the file stops here with no line end, as one that was cut off does.
    pub is_open_ended: bool,
}

impl Statement<'_> {
    /// The words before any comment.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.rest.split_ascii_whitespace().take_while(|word| !word.starts_with('#'))
    }

    /// The rest as one name, without a comment after it.
    pub fn name(&self) -> &str {
        let name = self.rest.split_once(" # ").map_or(&*self.rest, |(name, _)| name);
        name.trim_ascii_end()
    }
}

/// The first word, and what follows it.
pub(super) fn first_word(text: &str) -> (&str, &str) {
    let end = text.bytes().position(|byte| byte.is_ascii_whitespace()).unwrap_or(text.len());
    (&text[..end], text[end..].trim_ascii_start())
}

/// Every statement but comments. Lines end in LF, CRLF or CR.
pub(super) fn statements(text: &str) -> impl Iterator<Item = Statement<'_>> {
    let is_ended = text.ends_with(['\n', '\r']);
    // Files that were joined have a byte-order mark at each seam.
    let trim = |line| str::trim_ascii(line).trim_start_matches('\u{feff}');
    let mut lines = (1..).zip(text.lines().flat_map(|line| line.split('\r')).map(trim)).peekable();
    std::iter::from_fn(move || {
        let (line, text) = lines.find(|(_, text)| !text.is_empty() && !text.starts_with('#'))?;
        let (keyword, rest) = first_word(text);
        let mut rest = Cow::from(rest);
        // After other keywords, a last backslash is more often the end of a path.
        let may_continue = matches!(keyword, "v" | "vt" | "vn" | "f");
        while may_continue && rest.ends_with('\\') && !rest.rsplit('\n').next()?.contains('#') {
            let rest = rest.to_mut();
            rest.pop();
            rest.extend(["\n", lines.next().map_or("", |(_, text)| text)]);
        }
        Some(Statement { line, keyword, rest, is_open_ended: !is_ended && lines.peek().is_none() })
    })
}
