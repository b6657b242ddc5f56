//! `?pretty`: indents a reply the way Elasticsearch does.

use super::tokens::Tokens;

/// Deeper levels are not indented further, so that the output stays in proportion to the input.
const MAX_INDENTED_DEPTH: usize = 32;

pub(super) fn indent(json: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(2 * json.len());
    let mut tokens = Tokens(json);
    let mut depth = 0_usize;
    let new_line = |out: &mut Vec<u8>, depth: usize| {
        out.push(b'\n');
        out.resize(out.len() + 2 * depth.min(MAX_INDENTED_DEPTH), b' ');
    };
    while let Some(token) = tokens.next() {
        match token {
            b"{" | b"[" if matches!(tokens.peek(), Some(b'}' | b']')) => {
                out.extend([token, b" ", tokens.next().unwrap_or_default()].concat());
            }
            b"{" | b"[" | b"," => {
                depth += usize::from(token != b",");
                out.extend_from_slice(token);
                new_line(&mut out, depth);
            }
            b"}" | b"]" => {
                depth = depth.saturating_sub(1);
                new_line(&mut out, depth);
                out.extend_from_slice(token);
            }
            b":" => out.extend_from_slice(b" : "),
            _ => out.extend_from_slice(token),
        }
    }
    out.push(b'\n');
    out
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
        assert_eq!(String::from_utf8(indent(json)).unwrap(), expected);
    }
}
