//! Headless Chromium, driven over WebDriver. It can reach loopback addresses and nothing else.

use std::path::Path;
use std::process::Stdio;

use base64::prelude::{BASE64_STANDARD, Engine};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, Uid};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::{eventually, repository, until};

const AXE: &str = "e2e/web/node_modules/axe-core/axe.min.js";
/// A report's frame is its author's affair.
const FIND_FAULTS: &str = "return axe.run(document, {iframes: false}).then(({violations}) => [
    ...violations.map((it) => `${it.id}: ${it.nodes.slice(0, 3).map((node) => `${node.target} ${node.failureSummary}`)}`),
    ...(document.documentElement.scrollWidth > innerWidth ? ['it is wider than the screen'] : []),
])";

pub struct Browser {
    driver: Child,
    http: reqwest::Client,
    session: String,
    _profile: TempDir,
}

impl Browser {
    pub async fn start() -> Self {
        Self::start_with(&[], json!({})).await
    }

    pub async fn without_script() -> Self {
        Self::start_with(&[], json!({"profile.managed_default_content_settings.javascript": 2})).await
    }

    /// A browser for which each host name leads to a loopback port, whatever its certificate.
    pub async fn with_hosts(hosts: &[(&str, u16)]) -> Self {
        Self::start_with(hosts, json!({})).await
    }

    async fn start_with(hosts: &[(&str, u16)], preferences: Value) -> Self {
        let profile = TempDir::new().expect("there is room for a profile");
        let mut command = Command::new("chromedriver");
        command.arg("--port=0").env("TMPDIR", profile.path()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut driver = command.process_group(0).spawn().expect("`make web-tools` installs chromedriver");
        let session = format!("http://127.0.0.1:{}/session", port_of(&mut driver).await);
        let http = reqwest::Client::builder().no_proxy().build().expect("the client builds");
        let mut browser = Self { driver, http, session, _profile: profile };

        let mapped: String =
            hosts.iter().map(|(host, port)| format!("MAP {host} 127.0.0.1:{port},")).collect();
        let rules = format!("--host-resolver-rules={mapped}MAP *.localhost 127.0.0.1,MAP * ~NOTFOUND");
        let mut args =
            vec!["--headless", "--disable-gpu", "--no-proxy-server", "--window-size=1280,900", &rules];
        args.extend(Uid::effective().is_root().then_some("--no-sandbox"));
        let options = json!({"args": args, "prefs": preferences});
        let wanted = json!({"acceptInsecureCerts": true, "goog:chromeOptions": options});
        let created = browser.call("", json!({"capabilities": {"alwaysMatch": wanted}})).await;
        let id = created.expect("Chromium starts")["sessionId"].take();
        browser.session = format!("{}/{}", browser.session, id.as_str().unwrap_or_default());
        browser
    }

    /// Opens an address, which may be relative to the present one.
    pub async fn open(&self, address: &str) {
        let url = self.run("return new URL(arguments[0], location).href", &[address]).await;
        self.call("/url", json!({"url": url})).await.expect("the page loads");
    }

    /// Runs the body of a function in the page, outside its Content-Security-Policy.
    pub async fn run(&self, script: &str, args: &[&str]) -> Value {
        self.try_run(script, args).await.unwrap_or_else(|error| panic!("{script} failed: {error}"))
    }

    /// The text that a reader sees in the first element that matches; none if there is no such element.
    pub async fn text(&self, selector: &str) -> String {
        let text = self.try_run("return document.querySelector(arguments[0])?.innerText", &[selector]).await;
        text.unwrap_or_default().as_str().unwrap_or_default().into()
    }

    pub async fn count(&self, selector: &str) -> u64 {
        let count = self.run("return document.querySelectorAll(arguments[0]).length", &[selector]).await;
        count.as_u64().unwrap_or_default()
    }

    pub async fn wait_for(&self, selector: &str, text: &str) {
        until(&format!("{text:?} in {selector}"), async || self.text(selector).await.contains(text)).await;
    }

    pub async fn click(&self, selector: &str) {
        self.act(selector, "click", json!({})).await;
    }

    /// Types into a field, in place of what it holds. `\n` is the Enter key.
    pub async fn fill(&self, selector: &str, text: &str) {
        self.act(selector, "clear", json!({})).await;
        self.act(selector, "value", json!({"text": text})).await;
    }

    /// Makes the page's first frame the one that is looked at, until another page is opened.
    pub async fn enter_frame(&self) {
        eventually("a frame", async || self.call("/frame", json!({"id": 0})).await.ok()).await;
    }

    /// Checks the present page on a desk in the light theme, and on a phone in the dark one: axe-core must find
    /// nothing, and nothing may stick out sideways. If `BAILEY_SCREENSHOTS` names a folder, it gets a picture of each.
    pub async fn review(&self, name: &str) {
        let axe =
            std::fs::read_to_string(repository().join(AXE)).expect("`make web-tools` installs axe-core");
        for (device, width, theme) in [("phone", 390, "dark"), ("desk", 1280, "light")] {
            let size = json!({"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false});
            self.command("Emulation.setDeviceMetricsOverride", size).await;
            self.command(
                "Emulation.setEmulatedMedia",
                json!({"features": [{"name": "prefers-color-scheme", "value": theme}]}),
            )
            .await;
            if let Some(folder) = std::env::var_os("BAILEY_SCREENSHOTS") {
                let height = self.run("return document.documentElement.scrollHeight", &[]).await;
                let clip = json!({"x": 0, "y": 0, "width": width, "height": height, "scale": 1});
                let shot = self
                    .command("Page.captureScreenshot", json!({"captureBeyondViewport": true, "clip": clip}))
                    .await;
                let picture =
                    BASE64_STANDARD.decode(shot["data"].as_str().unwrap_or_default()).expect("it is Base64");
                std::fs::write(Path::new(&folder).join(format!("{name}-{device}.png")), picture)
                    .expect("the folder exists");
            }
            let faults = self.run(&format!("if (!window.axe) {{ {axe} }}; {FIND_FAULTS}"), &[]).await;
            assert_eq!(faults, json!([]), "{name} on a {device}");
        }
    }

    async fn command(&self, name: &str, parameters: Value) -> Value {
        self.call("/goog/cdp/execute", json!({"cmd": name, "params": parameters}))
            .await
            .expect("Chromium takes it")
    }

    /// Tries until the element is there, and stays there for long enough.
    async fn act(&self, selector: &str, action: &str, body: Value) {
        eventually(&format!("{action} on {selector}"), async || {
            let element =
                self.call("/element", json!({"using": "css selector", "value": selector})).await.ok()?;
            let id = element.as_object()?.values().next()?.as_str()?;
            self.call(&format!("/element/{id}/{action}"), body.clone()).await.ok()
        })
        .await;
    }

    async fn try_run(&self, script: &str, args: &[&str]) -> Result<Value, Value> {
        self.call("/execute/sync", json!({"script": script, "args": args})).await
    }

    async fn call(&self, path: &str, body: Value) -> Result<Value, Value> {
        let request = self.http.post(format!("{}{path}", self.session)).json(&body);
        let response = request.send().await.expect("chromedriver answers");
        let is_success = response.status().is_success();
        let value = response.json::<Value>().await.expect("chromedriver speaks JSON")["value"].take();
        if is_success { Ok(value) } else { Err(value) }
    }
}

async fn port_of(driver: &mut Child) -> String {
    let mut lines = BufReader::new(driver.stdout.as_mut().expect("stdout is piped")).lines();
    while let Ok(Some(line)) = lines.next_line().await {
        if let Some((_, port)) = line.split_once("started successfully on port ") {
            return port.trim_end_matches('.').into();
        }
    }
    panic!("chromedriver did not start")
}

impl Drop for Browser {
    /// The driver's process group holds Chromium too.
    fn drop(&mut self) {
        if let Some(id) = self.driver.id() {
            let _ = killpg(Pid::from_raw(id.cast_signed()), Signal::SIGKILL);
        }
    }
}
