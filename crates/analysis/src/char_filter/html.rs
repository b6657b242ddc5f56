//! `html_strip`: removes markup and decodes entities. What only looks like the start of a tag stays as text.

use std::sync::{Arc, LazyLock};

use super::Edit;
use crate::error::Result;
use crate::options::Options;
use crate::pattern::Pattern;

/// The tags that may stand within a word. Any other leaves a line break.
const INLINE: &str = "a abbr acronym b basefont bdo big cite code dfn em font i img input kbd label q s samp select \
                      small span strike strong sub sup textarea tt u var";

static MARKUP: LazyLock<Pattern> = LazyLock::new(|| {
    let alternatives = [
        r"<!--.*?(?:-->|\z)",
        r"<!\[CDATA\[.*?(?:\]\]>|\z)",
        r"<script(?:\s[^<>]*)?>.*?(?:</script\s*>|\z)",
        r"<style(?:\s[^<>]*)?>.*?(?:</style\s*>|\z)",
        r#"<\s*/?\s*[a-z_:][\w:.-]*(?:[\s/](?:=\s*"[^"]*"|=\s*'[^']*'|[^<>])*)?>"#,
        r"<[!?][^<>]*>",
        r"&#?\w{1,32};",
    ];
    Pattern::new(&alternatives.join("|"), "CASE_INSENSITIVE|DOTALL").expect("the pattern is valid")
});

pub(super) fn strip(options: &mut Options) -> Result<Arc<Edit>> {
    Ok(strip_all_but(options.list("escaped_tags")?.unwrap_or_default()))
}

pub(super) fn strip_all_but(kept: Vec<String>) -> Arc<Edit> {
    Arc::new(move |text, out| {
        for found in MARKUP.matches(text) {
            let part = found?;
            let markup = &text[part.clone()];
            let name = markup.trim_start_matches(|c: char| c == '<' || c == '/' || c.is_ascii_whitespace());
            let name = name.split(|c: char| c == '>' || c == '/' || c.is_ascii_whitespace()).next().unwrap_or(name);
            let is_named = |tag: &str| tag.eq_ignore_ascii_case(name);
            if markup.starts_with('&') {
                if let Ok(decoded) = htmlescape::decode_html(markup) {
                    out.replace(text, part, if markup == "&nbsp;" { " " } else { &decoded })?;
                }
            } else if let Some(data) = markup.strip_prefix("<![CDATA[") {
                let end = part.end - (data.len() - data.strip_suffix("]]>").unwrap_or(data).len());
                out.replace(text, part.start..part.end - data.len(), "")?;
                out.replace(text, end..part.end, "")?;
            } else if !kept.iter().any(|tag| is_named(tag)) {
                let joins = name.starts_with(['!', '?']) || INLINE.split(' ').any(is_named);
                out.replace(text, part, if joins { "" } else { "\n" })?;
            }
        }
        Ok(())
    })
}
