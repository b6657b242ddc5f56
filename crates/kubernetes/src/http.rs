//! How clients reach the API.

#![expect(unreachable_pub, reason = "`KubeSchema` declares a public twin of each type inside a function")]

use kube::KubeSchema;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::validation::OBJECT_NAME;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, KubeSchema)]
#[serde(rename_all = "camelCase")]
#[x_kube(
    validation = Rule::new("!has(self.secretName) || self.tls == 'Enabled'")
        .field_path(".secretName")
        .message("has no effect while tls is Disabled"),
    validation = Rule::new("!has(self.extraNames) || !has(self.secretName) && self.tls == 'Enabled'")
        .field_path(".extraNames")
        .message("only goes into the generated certificate, which is not served with secretName or without tls")
)]
pub struct HttpSpec {
    /// Enabled serves HTTPS. Disabled serves plain HTTP, for a mesh or an ingress; credentials are needed all the same.
    #[serde(default)]
    pub tls: Tls,

    /// A Secret with tls.crt and tls.key, such as cert-manager's, to serve in place of the generated certificate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253), regex(pattern = OBJECT_NAME))]
    pub secret_name: Option<String>,

    /// DNS names and IP addresses for the generated certificate, besides those of the Service and localhost.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 64), inner(length(max = 253), regex(pattern = r"^(\*\.)?[A-Za-z0-9:][-A-Za-z0-9.:]*$")))]
    pub extra_names: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Tls {
    #[default]
    Enabled,
    Disabled,
}
