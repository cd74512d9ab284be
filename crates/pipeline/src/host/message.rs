//! Messages to people.

use async_trait::async_trait;
use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::HostResult;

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
    pub attachments: Vec<Attachment>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Attachment {
    pub name: String,
    pub content: Bytes,
    /// The body may then show it, as `cid:NAME`.
    pub is_inline: bool,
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
    pub username: Option<String>,
    pub icon_emoji: Option<String>,
    /// The timestamp of a post to change, in place of making a new one.
    pub replaces: Option<String>,
    /// A reply also shows outside its thread.
    pub is_broadcast: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SlackReply {
    pub channel_id: String,
    pub timestamp: String,
}

/// Who sends messages.
#[async_trait]
pub trait Messages: Send + Sync {
    async fn mail(&self, mail: Mail) -> HostResult<()>;

    async fn slack(&self, message: SlackMessage) -> HostResult<SlackReply>;
}
