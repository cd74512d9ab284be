//! Mail and Slack, as the local host shows them.

use crate::Job;

#[tokio::test]
async fn messages_reach_the_host() {
    let script = r#"
        mail to: 'a@x.test b@x.test', cc: 'C D <c@x.test>', subject: 'Plain $JOB_NAME', body: 'text'
        emailext to: 'cc:e@x.test, f@x.test', subject: '$DEFAULT_SUBJECT', body: '${JOB_NAME} $5'
        emailext subject: 'nobody', body: ''
        echo slackSend(channel: '#ci', color: 'good', message: 'Hello').threadId
        mail subject: 'nobody', body: 'text'
    "#;
    let build = Job::default().env("JOB_NAME", "app").env("BUILD_NUMBER", 4).run(script).await;
    build
        .failed_with("No recipients of any kind")
        .printed("mail to a@x.test, b@x.test, C D <c@x.test>\nSubject: Plain $JOB_NAME\ntext")
        .printed("mail to f@x.test, e@x.test\nSubject: app - Build # 4 - SUCCESS!\napp $5")
        .printed("empty list of recipients, ignored")
        .printed("Slack message to #ci\nHello\n")
        .printed("#ci:0");
}
