//! What to do in place of the plugin steps, classes and methods that people use most.

use crate::steps::workspace::docker::{NAME_THE_SERVER, USE_A_SIDECAR};

pub const USE_CURL: &str = "send the request with `sh` and curl";

const NAME_THE_LIBRARY: &str = "add the library to the Team's `libraries`, and load it by name";

/// Names, with spaces between them, and the advice for them.
type Advice = &'static [(&'static str, &'static str)];

const STEPS: Advice = &[
    ("bat powershell pwsh", "use `sh`, since every agent is Linux"),
    ("withDockerServer", NAME_THE_SERVER),
    ("dockerNode", "use `docker.image(...).inside`"),
    ("withGradle withAnt nodejs nvm withPythonEnv", "use an image that has the tool, and call it with `sh`"),
    ("waitForQualityGate", "give the scanner `-Dsonar.qualitygate.wait=true`"),
    ("withVault", "bind the keys with `withCredentials`, and run the command-line client"),
    ("s3Upload s3Download ecrLogin awsIdentity", "run `aws` with `sh` inside `withAWS`"),
    ("kubeconfig withKubeCredentials kubernetesDeploy", "run kubectl with `sh` inside `withKubeConfig`"),
    ("configFileProvider", "keep the file in a credential, and bind it with `withCredentials([file(...)])`"),
    (
        "recordIssues recordCoverage publishCoverage jacoco cobertura allure cucumber dependencyCheckPublisher",
        "keep the report with `publishHTML` or `archiveArtifacts`",
    ),
    ("xunit nunit mstest testNG", "write JUnit XML, and publish it with `junit`"),
    (
        "httpRequest office365ConnectorSend discordSend zulipSend rocketSend mattermostSend telegramSend",
        USE_CURL,
    ),
    (
        "githubNotify publishChecks updateGitlabCommitStatus gitlabCommitStatus gitLabConnection bitbucketStatusNotify",
        "post the status with `sh` and curl",
    ),
    ("modernSCM legacySCM", NAME_THE_LIBRARY),
    ("use", "call the methods directly, since there are no categories"),
    (
        "gitUsernamePassword",
        "bind the credential with `usernamePassword`, and give it to Git's credential helper",
    ),
    ("readMavenPom", "run `mvn help:evaluate` with `sh(returnStdout: true, ...)`"),
    ("copyArtifacts", "pass files through a registry or an object store, or within one build with `stash`"),
    ("zip unzip tar untar touch sha1 sha256", "run the program with `sh`"),
    ("ansiblePlaybook sshCommand sshPublisher sshPut", "run the program with `sh` inside `sshagent`"),
    ("buildName buildDescription", "set `currentBuild.displayName` or `currentBuild.description`"),
];

const CLASSES: Advice = &[
    (
        "File FileReader FileWriter FileInputStream FilePath Files Paths",
        "use `readFile`, `writeFile` and `fileExists`",
    ),
    ("Jenkins Hudson", "use `currentBuild`, `env` and the `build` step"),
    ("Runtime ProcessBuilder", "run the command with `sh`"),
    ("Thread", "use the `sleep` and `parallel` steps"),
    ("XmlSlurper XmlParser MarkupBuilder", "run an XML tool such as xmllint with `sh`"),
    ("Mailer", "use the `mail` step"),
    ("WsCleanup", "use the `cleanWs` step"),
    ("GitSCMSource", NAME_THE_LIBRARY),
    ("Yaml", "use `readYaml` and `writeYaml`"),
    ("Properties", "use `readProperties`"),
    ("TimeCategory", "use `Calendar` or `LocalDateTime`"),
    ("Queue Deque ArrayDeque Stack Vector", "use a list"),
    ("BuildUser", "read the user from `currentBuild.buildCauses`"),
    ("GroovyShell Eval", "use `load` or `evaluate`"),
    ("SimpleTemplateEngine StreamingTemplateEngine", "use `replace` on the text"),
    ("InetAddress Socket", "run the command with `sh`"),
];

const MEMBERS: Advice = &[
    ("execute", "run the command with `sh`"),
    ("openConnection openStream", USE_CURL),
    ("getenv", "use `env`"),
    ("exit", "use `error` or `return`"),
    ("out err", "use `echo`"),
    ("getRawBuild", RAW_BUILD),
];

const RAW_BUILD: &str = "use the properties of `currentBuild`, such as `buildCauses` and `changeSets`";

const PROPERTIES: Advice = &[("rawBuild", RAW_BUILD), ("metaClass", "define a function")];

const BUILD_PROPERTIES: Advice = &[
    ("upstreamBuilds", "use `currentBuild.buildCauses`"),
    ("buildVariables", "use `env`, or pass a value between builds in `description`"),
    ("keepLog", "remove it, and raise the Pipeline's `retention`"),
];

const GLOBALS: Advice = &[
    ("openshift", "run oc with `sh`"),
    ("Artifactory", "run the JFrog client with `sh`"),
    ("manager", "use `currentBuild`, `unstable` and `error`"),
    ("pullRequest", "use `env.CHANGE_ID` and its like, and call the forge with `sh` and curl"),
];

/// The annotations that would add to the code, or change it.
const ANNOTATIONS: Advice = &[
    ("Grab Grapes", "run the library's work as a program with `sh`, since JVM libraries cannot be fetched"),
    (
        "AutoClone Builder Canonical Delegate EqualsAndHashCode Immutable Lazy Singleton Sortable ToString TupleConstructor",
        "write out the constructor or the methods that it would add",
    ),
    ("Log Log4j Slf4j", "use `echo`"),
    ("Memoized", "keep the results in a map"),
];

fn look_up(advice: Advice, name: &str) -> Option<&'static str> {
    advice.iter().find(|(names, _)| names.split(' ').any(|known| known == name)).map(|(_, instead)| *instead)
}

pub fn for_step(name: &str) -> Option<&'static str> {
    look_up(STEPS, name)
}

pub fn for_class(name: &str) -> Option<&'static str> {
    look_up(CLASSES, name)
}

pub fn for_annotation(name: &str) -> Option<&'static str> {
    look_up(ANNOTATIONS, name)
}

pub fn for_member(name: &str) -> Option<&'static str> {
    look_up(MEMBERS, name)
}

pub fn for_property(name: &str) -> Option<&'static str> {
    look_up(PROPERTIES, name)
}

pub fn for_build_property(name: &str) -> Option<&'static str> {
    look_up(BUILD_PROPERTIES, name)
}

pub fn for_global(name: &str) -> Option<&'static str> {
    look_up(GLOBALS, name)
}

pub fn or_jenkins(instead: &str) -> String {
    format!("{instead}; or use an instance with `engine: Jenkins`")
}

/// For a method of `docker` or of an image that needs a daemon.
pub fn for_docker_method(name: &str) -> Option<&'static str> {
    look_up(&[("run withRun", USE_A_SIDECAR), ("withServer", NAME_THE_SERVER)], name)
}

/// The words in a string that show it to need a Docker daemon, each with its advice.
pub fn docker_usages(text: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    const RUN: &str =
        "run the commands in `docker.image(...).inside { }`, or a server as a container of the pod";
    const USAGES: Advice = &[
        (
            "docker.sock",
            "remove the mount, and build images on an Executor that has Buildah or a remote builder",
        ),
        ("docker run", RUN),
        ("docker container run", RUN),
        ("docker exec", "run the commands in `container(...) { }`"),
        ("docker compose", USE_A_SIDECAR),
        ("docker-compose up", USE_A_SIDECAR),
    ];
    USAGES.iter().copied().filter(move |(usage, _)| text.contains(usage))
}
