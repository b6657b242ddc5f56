//! What the names in grok patterns stand for.
//!
//! The built-in patterns are Logstash's, from the `grok` crate. It has only the legacy set. The set for the Elastic
//! Common Schema differs from that in the fields that the larger patterns fill, and is here for the most common.

use analysis::preview;
use serde_json::{Map, Value};

#[derive(Clone, Copy)]
pub(super) struct Library<'a> {
    /// A processor's definitions, which win.
    pub(super) own: Option<&'a Map<String, Value>>,
    pub(super) is_ecs: bool,
}

const ECS: [(&str, &str); 9] = [
    ("URIHOST", r"%{IPORHOST}(?::%{POSINT})?"),
    ("URIQUERY", r"[A-Za-z0-9$.+!*'|(){},~@#%&/=:;_?\-\[\]<>]*"),
    ("SYSLOGPROG", r"%{PROG:process.name}(?:\[%{POSINT:process.pid:int}\])?"),
    ("SYSLOGFACILITY", r"<%{NONNEGINT:log.syslog.facility.code:int}.%{NONNEGINT:log.syslog.priority:int}>"),
    ("SYSLOGBASE", r"%{SYSLOGTIMESTAMP:timestamp} (?:%{SYSLOGFACILITY} )?%{SYSLOGHOST:host.name} %{SYSLOGPROG}:"),
    ("SYSLOG5424PRI", r"<%{NONNEGINT:log.syslog.priority:int}>"),
    ("HTTPD_REQUEST", r"%{WORD:http.request.method} %{NOTSPACE:url.original}(?: HTTP/%{NUMBER:http.version})?|%{DATA}"),
    (
        "HTTPD_COMMONLOG",
        concat!(
            r"%{IPORHOST:source.address} (?:-|%{HTTPDUSER:apache.access.user.identity}) (?:-|%{HTTPDUSER:user.name}) ",
            r#"\[%{HTTPDATE:timestamp}\] "%{HTTPD_REQUEST}" (?:-|%{INT:http.response.status_code:int}) "#,
            r"(?:-|%{INT:http.response.body.bytes:long})",
        ),
    ),
    (
        "HTTPD_COMBINEDLOG",
        r#"%{HTTPD_COMMONLOG} "(?:-|%{DATA:http.request.referrer})" "(?:-|%{DATA:user_agent.original})""#,
    ),
];

impl<'a> Library<'a> {
    pub(super) fn definition(&self, name: &str) -> Result<&'a str, String> {
        let among = |set: &[(&str, &'static str)]| set.iter().find(|(known, _)| *known == name).map(|(_, it)| *it);
        let own = self.own.and_then(|own| own.get(name)?.as_str());
        if let Some(definition) = own.or(among(&ECS).filter(|_| self.is_ecs)) {
            return Ok(definition);
        }
        match among(grok::patterns()) {
            Some(legacy) if self.is_ecs && fills_fields(legacy) => {
                Err(format!("uses [{name}], which Ostraca does not implement with [ecs_compatibility] v1"))
            }
            found => found.ok_or_else(|| format!("uses the unknown pattern [{}]", preview(name))),
        }
    }
}

fn fills_fields(definition: &str) -> bool {
    let has_field = |after: &str| after.split('}').next().is_some_and(|reference| reference.contains(':'));
    definition.split("%{").skip(1).any(has_field)
        || definition.split("(?<").skip(1).any(|it| !it.starts_with(['=', '!']))
}
