//! Splits JSON into tokens without decoding them, so that a document's numbers and strings stay as they were sent.
//!
//! It is for this node's own replies, and assumes that they are valid. On other text it ends without a panic.

pub(super) struct Tokens<'a>(pub(super) &'a [u8]);

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        let text = self.0.trim_ascii_start();
        let length = match text.first()? {
            b'{' | b'}' | b'[' | b']' | b',' | b':' => 1,
            b'"' => string_length(text),
            _ => text.iter().position(|byte| b",]} \t\r\n".contains(byte)).unwrap_or(text.len()),
        };
        let (token, rest) = text.split_at(length);
        self.0 = rest;
        Some(token)
    }
}

impl<'a> Tokens<'a> {
    #[inline]
    pub(super) fn peek(&mut self) -> Option<u8> {
        self.0 = self.0.trim_ascii_start();
        self.0.first().copied()
    }

    /// Passes over the next value, or the rest of one that is `depth` brackets deep, and returns its text. If the text
    /// ends before the value, `depth` says how deep.
    pub(super) fn value(&mut self, depth: &mut usize) -> &'a [u8] {
        let start = self.0;
        for token in self.by_ref() {
            match token[0] {
                b'{' | b'[' => *depth += 1,
                b'}' | b']' => *depth = depth.saturating_sub(1),
                _ => {}
            }
            if *depth == 0 {
                break;
            }
        }
        start[..start.len() - self.0.len()].trim_ascii_start()
    }
}

fn string_length(text: &[u8]) -> usize {
    let mut at = 1;
    while let Some(byte) = text.get(at) {
        match byte {
            b'"' => return at + 1,
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
    text.len()
}
