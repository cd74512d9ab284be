//! `mail`

use super::{NOT_REPEATED, addresses};
use crate::error::{Error, Result};
use crate::host::{HostResult, Mail};
use crate::runtime::{Context, Effect};
use crate::steps::{Arguments, Block, Kind, Step, ignored, optional, required};
use crate::value::Value;

pub const STEP: Step = Step {
    name: "mail",
    summary: "Sends mail through the team's SMTP server, always as UTF-8.",
    params: &[
        required("subject", Kind::Text),
        required("body", Kind::Text),
        optional("to", Kind::Text),
        optional("cc", Kind::Text),
        optional("bcc", Kind::Text),
        optional("from", Kind::Text),
        optional("replyTo", Kind::Text),
        optional("mimeType", Kind::Text),
        ignored("charset"),
    ],
    block: Block::None,
    run: mail,
};

fn mail(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let mail = compose(cx, |_, name| Ok(args.text(name)))?;
    if [&mail.subject, &mail.body].iter().any(|text| text.trim().is_empty()) && cx.build.version >= 2 {
        return Err(Error::failure(
            "Email not sent. All mandatory properties must be supplied ('subject', 'body').",
        ));
    }
    if !has_recipients(&mail) {
        return Err(Error::failure(
            "Email not sent. No recipients of any kind specified ('to', 'cc', 'bcc').",
        ));
    }
    cx.effect("mail", |effect| send(effect, mail)).map(Value::from)
}

pub fn compose(cx: &mut Context, field: impl Fn(&mut Context, &str) -> Result<String>) -> Result<Mail> {
    Ok(Mail {
        from: Some(field(cx, "from")?).filter(|from| !from.trim().is_empty()),
        reply_to: addresses::split(&field(cx, "replyTo")?),
        to: addresses::split(&field(cx, "to")?),
        cc: addresses::split(&field(cx, "cc")?),
        bcc: addresses::split(&field(cx, "bcc")?),
        subject: field(cx, "subject").map(|subject| cx.mask(&subject))?,
        body: field(cx, "body").map(|body| cx.mask(&body))?,
        is_html: is_html(&field(cx, "mimeType")?),
        attachments: Vec::new(),
    })
}

/// `both` is emailext's name for HTML with a plain copy.
fn is_html(mime_type: &str) -> bool {
    mime_type == "both" || mime_type.trim().to_ascii_lowercase().starts_with("text/html")
}

pub fn has_recipients(mail: &Mail) -> bool {
    mail.to.len() + mail.cc.len() + mail.bcc.len() > 0
}

pub async fn send(effect: Effect, mail: Mail) -> HostResult<()> {
    if effect.is_resumed {
        effect.console().say(&format!("WARNING: {NOT_REPEATED}"));
        return Ok(());
    }
    effect.host.messages.mail(mail).await
}
