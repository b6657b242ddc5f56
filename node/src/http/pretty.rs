//! `?pretty`: indents a reply the way Elasticsearch does.

use super::tokens::Tokens;

/// Deeper levels are not indented further, so that the output stays in proportion to the input.
const MAX_INDENTED_DEPTH: usize = 32;

/// Takes a reply piece by piece.
#[derive(Default)]
pub(super) struct Indenter {
    depth: usize,
}

impl Indenter {
    pub(super) fn feed(&mut self, json: &[u8]) -> Vec<u8> {
        let mut out = Vec::with_capacity(2 * json.len());
        let mut tokens = Tokens(json);
        while let Some(token) = tokens.next() {
            match token {
                b"{" | b"[" if matches!(tokens.peek(), Some(b'}' | b']')) => {
                    out.extend([token, b" ", tokens.next().unwrap_or_default()].concat());
                }
                b"{" | b"[" | b"," => {
                    self.depth += usize::from(token != b",");
                    out.extend_from_slice(token);
                    self.new_line(&mut out);
                }
                b"}" | b"]" => {
                    self.depth = self.depth.saturating_sub(1);
                    self.new_line(&mut out);
                    out.extend_from_slice(token);
                }
                b":" => out.extend_from_slice(b" : "),
                _ => out.extend_from_slice(token),
            }
            if self.depth == 0 {
                out.push(b'\n');
            }
        }
        out
    }

    fn new_line(&self, out: &mut Vec<u8>) {
        out.push(b'\n');
        out.resize(out.len() + 2 * self.depth.min(MAX_INDENTED_DEPTH), b' ');
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_white_space_changes() {
        let json = br#"{"a":[1.10, 123456789012345678901234567890],"b\"{":{ },"c":"\\"}"#;
        let expected = r#"{
  "a" : [
    1.10,
    123456789012345678901234567890
  ],
  "b\"{" : { },
  "c" : "\\"
}
"#;
        for cut in [r#"{"a":["#.len(), r#"{"a":[1.10"#.len(), json.len()] {
            let mut indenter = Indenter::default();
            let pieces = [indenter.feed(&json[..cut]), indenter.feed(&json[cut..])];
            assert_eq!(String::from_utf8(pieces.concat()).unwrap(), expected);
        }
    }
}
