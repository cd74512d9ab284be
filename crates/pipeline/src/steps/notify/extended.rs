//! `emailext`

use itertools::Itertools;

use super::attachments::{self, Wanted};
use super::mail::{compose, has_recipients};
use super::{recipients, tokens, tolerate};
use crate::error::Result;
use crate::host::Mail;
use crate::runtime::Context;
use crate::steps::{Arguments, Block, Kind, Step, optional, required};
use crate::value::Value;

pub const STEP: Step = Step {
    name: "emailext",
    summary: "Like `mail`, with tokens such as `$FAILED_TESTS`, attachments and `recipientProviders`. \
              Mail that cannot be sent does not fail the build.",
    params: &[
        required("subject", Kind::Text),
        required("body", Kind::Text),
        optional("to", Kind::Text),
        optional("from", Kind::Text),
        optional("replyTo", Kind::Text),
        optional("mimeType", Kind::Text),
        optional("recipientProviders", Kind::List),
        optional("attachLog", Kind::Flag),
        optional("compressLog", Kind::Flag),
        optional("attachmentsPattern", Kind::Text),
        optional("inlineAttachmentsPattern", Kind::Text),
    ],
    block: Block::None,
    run: extended_mail,
};

fn extended_mail(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (mut mail, wanted) = if cx.build.version < 2 {
        (compose(cx, |cx, name| tokens::expand_variables(cx, &args.text(name)))?, Wanted::default())
    } else {
        let field = |cx: &mut Context, name: &str| {
            let (text, is_shown) = (args.text(name), matches!(name, "subject" | "body"));
            Ok(tokens::expand(cx, &text, is_shown)?.trim().to_owned())
        };
        let mut mail = compose(cx, field)?;
        mail.to.extend(recipients::provided(cx, &args.list("recipientProviders"))?);
        let wanted = Wanted {
            log: args.flag("attachLog"),
            is_log_zipped: args.flag("compressLog"),
            files: field(cx, "attachmentsPattern")?,
            inline_files: field(cx, "inlineAttachmentsPattern")?,
        };
        (mail, wanted)
    };
    sort_recipients(&mut mail);
    if !has_recipients(&mail) {
        return cx.log("An attempt to send an e-mail to empty list of recipients, ignored.").map(Value::from);
    }
    cx.log(&format!("Sending email to: {}", [&mail.to[..], &mail.cc].concat().join(" ")))?;
    let sent = attachments::send_with(cx, mail, wanted);
    tolerate(cx, sent.map(Value::from), "Could not send email")
}

/// `to` also holds those that start with `cc:` or `bcc:`, and may hold one twice.
fn sort_recipients(mail: &mut Mail) {
    for address in std::mem::take(&mut mail.to).into_iter().unique_by(|address| address.to_lowercase()) {
        match address.split_once(':') {
            Some(("cc", address)) => mail.cc.push(address.trim().into()),
            Some(("bcc", address)) => mail.bcc.push(address.trim().into()),
            _ => mail.to.push(address),
        }
    }
}
