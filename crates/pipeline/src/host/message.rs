//! Messages to people.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mail {
    pub from: Option<String>,
    pub reply_to: Vec<String>,
    pub to: Vec<String>,
    pub cc: Vec<String>,
    pub bcc: Vec<String>,
    pub subject: String,
    pub body: String,
    pub is_html: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SlackMessage {
    /// A channel, or `channel:timestamp` to reply in a thread.
    pub channel: Option<String>,
    pub text: String,
    pub color: Option<String>,
    pub attachments: Option<serde_json::Value>,
    pub blocks: Option<serde_json::Value>,
    /// A secret text credential to use in place of the team's token.
    pub token_credential_id: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SlackReply {
    pub channel_id: String,
    pub timestamp: String,
}
